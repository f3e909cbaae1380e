import { overLimit } from '../limits.ts'
import { SlotIndex, slotsFor, slotsOf } from './fact-index.ts'
import type { Rule } from './rule.ts'
import { type Bindings, isVariable, match, parseStatement, type Statement, substitute } from './statement.ts'

export type Derivation = { fact: Statement; rule: string; premises: Statement[] }

type Trigger = { rule: Rule; position: number; condition: Statement }
type Match = { bindings: Bindings; premises: Statement[] }

const MAX_WORK = 3_000_000
const UNBOUND: Bindings = new Map()

/**
 * Yields each new fact once, with the first reason found for it, until nothing more follows.
 * Facts are taken one at a time and joined only with those taken before, so the order of the rules costs nothing.
 */
export function* derive(given: Statement[], rules: Rule[]): Generator<Derivation> {
  const known = new Map(given.map((fact) => [fact.key, fact]))
  const triggers = shelveTriggers(rules)
  const taken = new SlotIndex<Statement>()
  let work = 0

  /** Weighed by what handling a statement costs: its words, its length and the bindings carried along. */
  function spend({ words, text }: Statement, bindings: Bindings): void {
    work += words.length + Math.ceil(text.length / 32) + bindings.size
    if (work > MAX_WORK) throw overLimit('The reasoning', MAX_WORK, 'units of matching work')
  }

  function candidates(condition: Statement, bindings: Bindings): readonly Statement[] {
    spend(condition, bindings)
    if (isGround(condition)) return taken.get(exactSlot(condition))
    return taken.get(taken.emptiest(slotsFor(condition, bindings)))
  }

  function* join(trigger: Trigger, fact: Statement, { bindings, premises }: Match): Generator<Match> {
    const condition = trigger.rule.conditions[premises.length]
    if (condition === undefined) {
      yield { bindings, premises }
      return
    }
    for (const premise of premises.length === trigger.position ? [fact] : candidates(condition, bindings)) {
      spend(premise, bindings)
      const extended = match(condition, premise, bindings)
      if (extended) yield* join(trigger, fact, { bindings: extended, premises: [...premises, premise] })
    }
  }

  function* fire(trigger: Trigger, fact: Statement): Generator<Derivation> {
    const { name, conclusions } = trigger.rule
    spend(fact, UNBOUND)
    const start = match(trigger.condition, fact, UNBOUND)
    if (!start) return
    for (const { bindings, premises } of join(trigger, fact, { bindings: start, premises: [] })) {
      for (const conclusion of conclusions) {
        const derived = parseStatement(substitute(conclusion, bindings), `A conclusion of ${name}`)
        spend(derived, bindings)
        if (known.has(derived.key)) continue
        known.set(derived.key, derived)
        yield { fact: derived, rule: name, premises }
      }
    }
  }

  // A Map's iterator also visits what is added during the loop, which makes `known` its own queue.
  for (const fact of known.values()) {
    const slots = [exactSlot(fact), ...slotsOf(fact)]
    for (const slot of slots) taken.add(slot, fact)
    for (const trigger of slots.flatMap((slot) => triggers.get(slot))) yield* fire(trigger, fact)
  }
}

const isGround = ({ words }: Statement) => !words.some(isVariable)
const exactSlot = ({ key }: Statement) => `=${key}`

/** Files each condition under its rarest word, so that a common one such as "is" does not wake every rule. */
function shelveTriggers(rules: Rule[]): SlotIndex<Trigger> {
  const all = rules.flatMap((rule) => rule.conditions.map((condition, position) => ({ rule, position, condition })))
  const census = new SlotIndex<Trigger>()
  for (const trigger of all) {
    if (!isGround(trigger.condition)) for (const slot of slotsFor(trigger.condition, UNBOUND)) census.add(slot, trigger)
  }
  const triggers = new SlotIndex<Trigger>()
  for (const trigger of all) {
    const { condition } = trigger
    triggers.add(isGround(condition) ? exactSlot(condition) : census.emptiest(slotsFor(condition, UNBOUND)), trigger)
  }
  return triggers
}
