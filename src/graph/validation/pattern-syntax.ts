// Parses an ECMAScript regular expression with the `u` flag, which is what JSON Schema's `pattern` is. Only its
// structure is read here. What a single character or an assertion matches is left to the native engine.

export type Term =
  /** One character, or an assertion such as `^` or `\b`, as a sticky native expression that cannot backtrack. */
  | { kind: 'character' | 'assertion'; native: RegExp }
  | { kind: 'sequence' | 'choice'; terms: Term[] }
  | { kind: 'group'; index: number; body: Term }
  /** `groups` is the range of the capturing groups in `body`, without its end. */
  | { kind: 'repeat'; min: number; max: number; isLazy: boolean; body: Term; groups: [number, number] }
  | { kind: 'lookaround'; isBehind: boolean; isNegated: boolean; body: Term }
  | { kind: 'backreference'; groups: number[]; ignoresCase: boolean }

export interface ParsedPattern {
  root: Term
  hasBackreference: boolean
}

const MAX_DEPTH = 200

const OPENING = /\((?:\?(?:(?<look><?[=!])|<(?<name>[^>]+)>|(?<on>[ims]*)(?:-(?<off>[ims]*))?:))?/y
const ASSERTION = /[$^]|\\[bB]/y
const BACKREFERENCE = /\\(?:([1-9]\d*)|k<([^>]+)>)/y
const CHARACTER =
  /\[(?:[^\\\]]|\\.)*\]|\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|x\w\w|c\w|.)|./suy
const QUANTIFIER = /(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)/y

/** Throws a `SyntaxError` if the pattern is not valid. */
export function parsePattern(pattern: string): ParsedPattern {
  // What follows relies on the native parser having accepted the pattern.
  RegExp(pattern, 'u')
  let at = 0
  let depth = 0
  let groupCount = 0
  let hasBackreference = false
  const natives = new Map<string, RegExp>()
  // A name may be used before its group, and by a group in each alternative.
  const groupsByName = new Map<string, number[]>()
  const groupsNamed = (name: string) => groupsByName.get(name) ?? groupsByName.set(name, []).get(name) ?? []

  function take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = at
    const match = token.exec(pattern)
    if (match) at = token.lastIndex
    return match
  }

  function choice(flags: string): Term {
    const terms = [sequence(flags)]
    while (pattern[at++] === '|') terms.push(sequence(flags))
    return { kind: 'choice', terms }
  }

  function sequence(flags: string): Term {
    const terms: Term[] = []
    while (at < pattern.length && pattern[at] !== '|' && pattern[at] !== ')') terms.push(repeat(flags))
    return { kind: 'sequence', terms }
  }

  function repeat(flags: string): Term {
    const firstGroup = groupCount + 1
    const body = atom(flags)
    const [written, sign, least, comma, most, lazy] = take(QUANTIFIER) ?? []
    if (!written) return body
    const min = sign ? Number(sign === '+') : Number(least)
    const max = sign === '?' ? 1 : sign || comma ? Number(most || Number.POSITIVE_INFINITY) : min
    return { kind: 'repeat', min, max, isLazy: lazy === '?', body, groups: [firstGroup, groupCount + 1] }
  }

  function atom(flags: string): Term {
    const opening = take(OPENING)
    if (opening) {
      if (++depth > MAX_DEPTH) throw new SyntaxError(`a pattern's groups are nested more than ${MAX_DEPTH} deep`)
      const term = parenthesised(opening.groups ?? {}, flags)
      depth--
      return term
    }
    const [reference, number, name] = take(BACKREFERENCE) ?? []
    if (reference) {
      hasBackreference = true
      const groups = name ? groupsNamed(name) : [Number(number)]
      return { kind: 'backreference', groups, ignoresCase: flags.includes('i') }
    }
    const assertion = take(ASSERTION)
    const [source = ''] = assertion ?? take(CHARACTER) ?? []
    const key = `${flags}/${source}`
    const native = natives.get(key) ?? new RegExp(source, `${flags}uy`)
    natives.set(key, native)
    return { kind: assertion ? 'assertion' : 'character', native }
  }

  function parenthesised({ look, name, on, off = '' }: Partial<Record<string, string>>, flags: string): Term {
    if (look)
      return { kind: 'lookaround', isBehind: look.length > 1, isNegated: look.endsWith('!'), body: choice(flags) }
    if (on !== undefined) return choice([...new Set(flags + on)].filter((flag) => !off.includes(flag)).join(''))
    const index = ++groupCount
    if (name) groupsNamed(name).push(index)
    return { kind: 'group', index, body: choice(flags) }
  }

  const root = choice('')
  return { root, hasBackreference }
}

const partsOf = (term: Term): Term[] => ('terms' in term ? term.terms : 'body' in term ? [term.body] : [])
const isEndless = (term: Term): boolean =>
  (term.kind === 'repeat' && term.max === Number.POSITIVE_INFINITY) || partsOf(term).some(isEndless)

/** Whether a term can match only at the start of the text. */
export function isAnchored(term: Term): boolean {
  if (term.kind === 'assertion') return term.native.source === '^' && !term.native.multiline
  if (term.kind === 'sequence') return term.terms.slice(0, 1).some(isAnchored)
  return (term.kind === 'choice' || term.kind === 'group') && partsOf(term).every(isAnchored)
}

/** Whether a lookaround that may read the whole text can be tried at any number of positions. */
function rescans(term: Term, isRepeated: boolean): boolean {
  if (term.kind === 'lookaround' && isRepeated && isEndless(term)) return true
  let repeated = isRepeated || (term.kind === 'repeat' && term.max === Number.POSITIVE_INFINITY)
  return partsOf(term).some((part) => {
    const found = rescans(part, repeated)
    repeated ||= term.kind === 'sequence' && part.kind !== 'lookaround' && isEndless(part)
    return found
  })
}

/** What keeps a valid pattern from being matched in time linear in the text, if anything does. */
export function nonlinearPart(pattern: string): string | undefined {
  if (!/\(\?<?[=!]|\\[1-9k]/.test(pattern)) return undefined
  try {
    const { root, hasBackreference } = parsePattern(pattern)
    if (hasBackreference) return 'a backreference'
    return rescans(root, !isAnchored(root)) ? 'a lookaround that is tried again at each position' : undefined
  } catch {
    return `groups nested more than ${MAX_DEPTH} deep`
  }
}
