import type { Meter } from '../expression/values.ts'
import { isAnchored, parsePattern, type Term } from './pattern-syntax.ts'

// Matches a schema's `pattern` while counting the work. JavaScript's engine cannot be stopped once it backtracks, and
// RE2 has no lookarounds or backreferences and gives `\s` and `.` other meanings.
//
// The pattern becomes a graph of states. Without backreferences, all paths through it are followed at once, a character
// at a time (Thompson's algorithm). With them, paths are tried one after another, as ECMAScript describes.

interface State {
  kind: 'character' | 'assertion' | 'fork' | 'lookaround' | 'backreference' | 'mark' | 'progress' | 'clear' | 'match'
  term: Term | undefined
  /** For `mark` and `progress`, an index into a path's `Marks`. */
  slot: number
  /** Where a path goes on, best first. Built on first use, so that `{1000}` costs only what the text reaches. */
  next: State[] | undefined
  build(): State[]
  /** For a lookaround, the start of its own graph. */
  inner: State | undefined
  /** For a character, whether it matches each ASCII code: 0 if not yet known, 1 if not, 2 if so. */
  ascii: number[] | undefined
  /** The last round of the simulation that came to this state. */
  round: number
}

/** Positions that a path has noted: where group n starts and ends, at 3n and 3n + 1, and where each repeat last began. */
type Marks = readonly (number | undefined)[]

const SOURCE_COST = 40
const PROPERTY_COST = 5_000
const STATE_COST = 40
const NATIVE_COST = 2
const BACKTRACK_COST = 4
// These two bound memory, which the work limit would do too loosely for a long text.
const MAX_STATES = 150_000
const MAX_OPEN_PATHS = 200_000

/** What it costs to parse a pattern. A Unicode property, such as `\p{L}`, brings hundreds of ranges with it. */
export const parsingCost = (source: string): number =>
  source.length * SOURCE_COST + (source.split(/\\p/i).length - 1) * PROPERTY_COST

const nextOf = (state: State): State[] => {
  state.next ??= state.build()
  return state.next
}

const SHORT_TEXT = 1_000
const SMALL_GRAPH = 5_000

/** Makes a `test` for one validation. It keeps each pattern's graph for the next short text, unless that has grown large. */
export function patternTester(meter: Meter): (source: string, text: string) => boolean {
  const kept = new Map<string, Pattern>()
  return (source, text) => {
    if (text.length > SHORT_TEXT) return new Pattern(source, text.length, meter).test(text)
    const pattern = kept.get(source) ?? new Pattern(source, SHORT_TEXT, meter)
    const matches = pattern.test(text)
    if (pattern.stateCount > SMALL_GRAPH) kept.delete(source)
    else kept.set(source, pattern)
    return matches
  }
}

/** A pattern made ready for texts of at most `longest` characters. */
export class Pattern {
  stateCount = 0
  readonly #meter: Meter
  readonly #start: State
  readonly #isAnchored: boolean
  readonly #backtracks: boolean
  /** A repeat that allows this many rounds is a plain loop, since the text ends first. */
  readonly #endless: number
  readonly #repeatSlots = new Map<Term, number>()
  readonly #asciiTables = new Map<RegExp, number[]>()
  #text = ''
  #rounds = 0

  constructor(source: string, longest: number, meter: Meter) {
    meter.charge(parsingCost(source))
    const { root, hasBackreference } = parsePattern(source)
    this.#meter = meter
    this.#isAnchored = isAnchored(root)
    this.#backtracks = hasBackreference
    this.#endless = hasBackreference ? Number.POSITIVE_INFINITY : longest
    this.#start = this.#graph(root, false)
  }

  test(text: string): boolean {
    this.#text = text
    if (!this.#backtracks) return this.#simulate(this.#start, 0, false, !this.#isAnchored)
    const last = this.#isAnchored ? 0 : text.length
    for (let at = 0; at <= last; at = this.#step(at, false))
      if (this.#backtrack(this.#start, at, false, [])) return true
    return false
  }

  #state(kind: State['kind'], build: () => State[], term?: Term, slot = 0): State {
    this.#meter.charge(++this.stateCount > MAX_STATES ? Number.POSITIVE_INFINITY : STATE_COST)
    return { kind, term, slot, next: undefined, build, inner: undefined, ascii: undefined, round: 0 }
  }

  #graph(term: Term, isBackward: boolean): State {
    const match = this.#state('match', () => [])
    return this.#link(term, match, isBackward)
  }

  /** The state that matches `term` and then goes on to `then`. A lookbehind is matched from its end. */
  #link(term: Term, then: State, isBackward: boolean): State {
    this.#meter.charge(1)
    switch (term.kind) {
      case 'sequence':
        return (isBackward ? term.terms : term.terms.toReversed()).reduce(
          (rest, part) => this.#link(part, rest, isBackward),
          then,
        )
      case 'choice': {
        const starts = term.terms.map((part) => this.#link(part, then, isBackward))
        return starts.length === 1 && starts[0] ? starts[0] : this.#state('fork', () => starts)
      }
      case 'group': {
        if (!this.#backtracks) return this.#link(term.body, then, isBackward)
        const end = this.#state('mark', () => [then], term, 3 * term.index + Number(!isBackward))
        const body = () => [this.#link(term.body, end, isBackward)]
        return this.#state('mark', body, term, 3 * term.index + Number(isBackward))
      }
      case 'repeat':
        return this.#repeat(term, 0, then, isBackward)
      default:
        return this.#state(term.kind, () => [then], term)
    }
  }

  /** The state after `count` rounds of a repeat. */
  #repeat(term: Term & { kind: 'repeat' }, count: number, then: State, isBackward: boolean): State {
    if (count >= term.max) return then
    const isOptional = count >= term.min
    const fork = this.#state('fork', () => {
      const loops = isOptional && term.max >= this.#endless
      const again = loops ? fork : this.#repeat(term, count + 1, then, isBackward)
      const body = this.#backtracks
        ? this.#guardedBody(term, isOptional, again, isBackward)
        : this.#link(term.body, again, isBackward)
      return !isOptional ? [body] : term.isLazy ? [then, body] : [body, then]
    })
    return fork
  }

  /** Each round of a repeat forgets what its groups captured before, and an optional round may not be empty. */
  #guardedBody(term: Term & { kind: 'repeat' }, isOptional: boolean, then: State, isBackward: boolean): State {
    if (term.body.kind === 'character') return this.#link(term.body, then, isBackward)
    const slot = this.#repeatSlots.get(term) ?? 3 * this.#repeatSlots.size + 2
    this.#repeatSlots.set(term, slot)
    const end = isOptional ? this.#state('progress', () => [then], term, slot) : then
    const clear = this.#state('clear', () => [this.#link(term.body, end, isBackward)], term)
    return this.#state('mark', () => [clear], term, slot)
  }

  /** The position one character on, or back. */
  #step(at: number, isBackward: boolean): number {
    const width = (this.#text.codePointAt(isBackward ? at - 2 : at) ?? 0) > 0xffff ? 2 : 1
    return isBackward ? at - width : at + width
  }

  /** Whether a character or an assertion matches at a position. */
  #holds(state: State, at: number): boolean {
    if (!state.term || !('native' in state.term) || at < 0) return false
    const { native } = state.term
    const code = state.kind === 'character' && at < this.#text.length ? this.#text.charCodeAt(at) : 128
    const known = code < 128 && state.ascii?.[code]
    if (known) return known === 2
    this.#meter.charge(NATIVE_COST)
    native.lastIndex = at
    const holds = native.test(this.#text)
    if (code >= 128) return holds
    state.ascii ??= this.#asciiTables.get(native) ?? new Array<number>(128).fill(0)
    this.#asciiTables.set(native, state.ascii)
    state.ascii[code] = holds ? 2 : 1
    return holds
  }

  /** Tries a lookaround, and gives the marks to go on with if it holds. */
  #look(state: State, at: number, marks: Marks): Marks | undefined {
    if (state.term?.kind !== 'lookaround') return undefined
    const { body, isBehind, isNegated } = state.term
    this.#meter.charge(BACKTRACK_COST)
    state.inner ??= this.#graph(body, isBehind)
    const found = this.#backtracks
      ? this.#backtrack(state.inner, at, isBehind, marks)
      : this.#simulate(state.inner, at, isBehind, false) && marks
    return isNegated ? (found ? undefined : marks) : found || undefined
  }

  #simulate(start: State, from: number, isBackward: boolean, startsAnywhere: boolean): boolean {
    let [open, moved]: [State[], State[]] = [[start], []]
    for (let at = from; ; ) {
      const round = ++this.#rounds
      const to = this.#step(at, isBackward)
      let work = 0
      for (let state = open.pop(); state; state = open.pop()) {
        work++
        if (state.round === round) continue
        state.round = round
        const { kind } = state
        if (kind === 'match') {
          this.#meter.charge(work)
          return true
        }
        if (kind === 'character' && !this.#holds(state, Math.min(at, to))) continue
        if (kind === 'assertion' && !this.#holds(state, at)) continue
        if (kind === 'lookaround' && !this.#look(state, at, [])) continue
        for (const next of nextOf(state)) (kind === 'character' ? moved : open).push(next)
      }
      this.#meter.charge(work)
      if (startsAnywhere && at < this.#text.length) moved.push(start)
      if (moved.length === 0) return false
      const emptied = open
      open = moved
      moved = emptied
      at = to
    }
  }

  #backtrack(start: State, from: number, isBackward: boolean, given: Marks): Marks | undefined {
    const paths = [{ state: start, at: from, marks: given }]
    for (let path = paths.pop(); path; path = paths.pop()) {
      const { state } = path
      const { kind, term, slot } = state
      let at: number | undefined = path.at
      let marks: Marks | undefined = path.marks
      this.#meter.charge(paths.length > MAX_OPEN_PATHS ? Number.POSITIVE_INFINITY : BACKTRACK_COST)
      if (kind === 'match') return marks
      if (kind === 'character') {
        const to = this.#step(at, isBackward)
        at = this.#holds(state, Math.min(at, to)) ? to : undefined
      } else if (kind === 'assertion') at = this.#holds(state, at) ? at : undefined
      else if (kind === 'progress') at = marks[slot] === at ? undefined : at
      else if (kind === 'lookaround') marks = this.#look(state, at, marks)
      else if (term?.kind === 'backreference') at = this.#repeatCapture(term, at, isBackward, marks)
      else if (kind !== 'fork') marks = this.#marked(state, at, marks)
      if (at === undefined || !marks) continue
      const next = nextOf(state)
      this.#meter.charge(next.length)
      for (const one of next.toReversed()) paths.push({ state: one, at, marks })
    }
    return undefined
  }

  /** The marks after a `mark` or a `clear`. */
  #marked({ kind, term, slot }: State, at: number, marks: Marks): Marks {
    const changed = [...marks]
    if (kind === 'mark') changed[slot] = at
    else if (term?.kind === 'repeat')
      for (let group = term.groups[0]; group < term.groups[1]; group++)
        changed[3 * group] = changed[3 * group + 1] = undefined
    this.#meter.charge(changed.length * BACKTRACK_COST)
    return changed
  }

  /** The position after the text that a backreference stands for, if that text is there. */
  #repeatCapture(term: Term & { kind: 'backreference' }, at: number, isBackward: boolean, marks: Marks) {
    const group = term.groups.find((index) => marks[3 * index] !== undefined && marks[3 * index + 1] !== undefined)
    const captured = group === undefined ? '' : this.#text.slice(marks[3 * group], marks[3 * group + 1])
    this.#meter.charge(term.groups.length + captured.length / 4)
    const to = isBackward ? at - captured.length : at + captured.length
    const found = to < 0 ? undefined : this.#text.slice(Math.min(at, to), Math.max(at, to))
    return found === captured || (term.ignoresCase && found?.toLowerCase() === captured.toLowerCase()) ? to : undefined
  }
}
