import { Failure } from '../base/failure.ts'
import { canonical } from '../base/json.ts'
import type { Program } from '../graph/expression/program.ts'
import { Fault } from '../graph/expression/values.ts'
import type { BodyOf } from '../graph/plan.ts'
import type { Scope } from '../graph/template.ts'
import { bodyOf, scopeOf } from './context.ts'
import type { Machine } from './machine.ts'
import type { Listen, Signal } from './records.ts'

// Where a wait's `if` has equalities such as `signal.data.id == item`, a wait and a signal each get a key from their
// own sides of them, and can match only if the keys are the same. So a signal for one item of a wide map is not tested
// against all the others. The index only narrows the search: the whole `if` still decides.

type Body = BodyOf<'listen'>
export type SignalContent = Pick<Signal, 'name' | 'data'>

/** The key of something that has to be tested against everything. */
const ANY = ''
/** The key of a signal whose data the equalities cannot read, which no wait with that `if` will take. */
const UNREADABLE = '!'

function keyOf(m: Machine, programs: Program[], scope: Scope): string | undefined {
  if (programs.length === 0) return ANY
  try {
    const values = programs.map(({ run }) => m.evaluate(run, scope))
    return values.some((value) => typeof value === 'object' && value !== null) ? ANY : canonical(values)
  } catch (thrown) {
    if (thrown instanceof Fault || thrown instanceof Failure) return undefined
    throw thrown
  }
}

/** The open waits of one `wait` node. */
class Waits {
  readonly all = new Map<Listen, string>()
  readonly byKey = new Map<string, Set<Listen>>()
  readonly #m: Machine
  readonly #body: Body
  readonly #signalKeys = new WeakMap<SignalContent, string>()

  constructor(m: Machine, body: Body) {
    this.#m = m
    this.#body = body
  }

  keyOfWait(listen: Listen): string {
    return (
      keyOf(
        this.#m,
        this.#body.equalities.map(({ other }) => other),
        scopeOf(this.#m, listen),
      ) ?? ANY
    )
  }

  keyOfSignal(signal: SignalContent): string {
    const { name, data } = signal
    const key =
      this.#signalKeys.get(signal) ??
      keyOf(
        this.#m,
        this.#body.equalities.map(({ subject }) => subject),
        { signal: { name, data } },
      ) ??
      UNREADABLE
    this.#signalKeys.set(signal, key)
    return key
  }
}

/** A run's open signal waits. What a wait's `if` reads from the run does not change while it is open. */
export class SignalIndex {
  static readonly #indexes = new WeakMap<Machine, SignalIndex>()
  readonly #m: Machine
  readonly #nodes = new Map<Body, Waits>()

  static of(m: Machine): SignalIndex {
    const index = SignalIndex.#indexes.get(m) ?? new SignalIndex(m)
    SignalIndex.#indexes.set(m, index)
    return index
  }

  private constructor(m: Machine) {
    this.#m = m
    for (const listen of m.all('listen')) if (listen.request !== undefined) this.add(listen)
  }

  add(listen: Listen): void {
    const waits = this.#waitsLike(listen)
    if (waits.all.has(listen)) return
    const key = waits.keyOfWait(listen)
    waits.all.set(listen, key)
    waits.byKey.set(key, (waits.byKey.get(key) ?? new Set()).add(listen))
  }

  delete(listen: Listen): void {
    const waits = this.#waitsLike(listen)
    const key = waits.all.get(listen) ?? ANY
    waits.all.delete(listen)
    waits.byKey.get(key)?.delete(listen)
    if (waits.byKey.get(key)?.size === 0) waits.byKey.delete(key)
    if (waits.all.size === 0) this.#nodes.delete(bodyOf(this.#m, listen, 'listen'))
  }

  /** The open waits that might take the signal, oldest first. */
  *waitsFor(signal: SignalContent): Generator<Listen> {
    const lists: Iterator<Listen, undefined>[] = []
    for (const [{ names }, waits] of this.#nodes) {
      if (!names.includes(signal.name)) continue
      const key = waits.keyOfSignal(signal)
      if (key === ANY) lists.push(waits.all.keys())
      // One wait is still offered it, so that its `if` reports why.
      else if (key === UNREADABLE) lists.push(waits.all.keys().take(1))
      else for (const same of [waits.byKey.get(key), waits.byKey.get(ANY)]) if (same) lists.push(same.values())
    }
    const heads = new Map(lists.map((list) => [list, list.next().value]))
    for (;;) {
      let [from, oldest]: [Iterator<Listen, undefined>?, Listen?] = []
      for (const [list, head] of heads) if (head && (!oldest || head.id < oldest.id)) [from, oldest] = [list, head]
      if (!from || !oldest) return
      yield oldest
      heads.set(from, from.next().value)
    }
  }

  /** The queued signals that a wait which is about to open might take, oldest first. */
  *signalsFor(listen: Listen): Generator<Signal> {
    const signals = this.#m.all('signal')
    if (signals.size === 0) return
    const { names } = bodyOf(this.#m, listen, 'listen')
    const waits = this.#waitsLike(listen)
    const wanted = waits.keyOfWait(listen)
    for (const signal of signals) {
      if (signal.heldBy !== undefined || !names.includes(signal.name)) continue
      const key = waits.keyOfSignal(signal)
      if (
        key === UNREADABLE ? !signal.skipped && waits.all.size === 0 : key === wanted || key === ANY || wanted === ANY
      )
        yield signal
    }
  }

  #waitsLike(listen: Listen): Waits {
    const body = bodyOf(this.#m, listen, 'listen')
    const waits = this.#nodes.get(body) ?? new Waits(this.#m, body)
    this.#nodes.set(body, waits)
    return waits
  }
}
