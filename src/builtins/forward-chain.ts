import type { CallContext, Handler } from '../seam.ts'
import { stringifyJson } from '../seam.ts'
import { overLimit } from './limits.ts'
import { type Derivation, derive } from './logic/derive.ts'
import { parseRule, type RuleSource } from './logic/rule.ts'
import { match, parseStatement, type Statement } from './logic/statement.ts'

export type Problem = { facts: string[]; rules: RuleSource[]; goal?: string | null }
export type Step = { conclusion: string; rule: string; premises: string[] }
export type Goal = { statement: string; proved: boolean; fact: string | null; proof: Step[] }
export type Reasoning = { conclusions: string[]; chain: Step[]; goal: Goal | null }

const MAX_CONCLUSIONS = 10_000
/** Bounds the memory that statements and their indexes take. */
const MAX_INPUT_WORDS = 200_000
/** The output holds the chain up to three times over (conclusions, chain, proof), and must fit in 4 MiB. */
const MAX_CHAIN_BYTES = 1_300_000

function forwardChain(problem: Problem, { stream }: CallContext): Reasoning {
  const { facts, rules, goal } = parseProblem(problem)
  const derivations: Derivation[] = []
  const encoder = new TextEncoder()
  let bytes = 0
  for (const derivation of derive(facts, rules)) {
    const step = stepOf(derivation)
    bytes += encoder.encode(stringifyJson(step)).length
    if (bytes > MAX_CHAIN_BYTES) throw overLimit('The chain of reasons', MAX_CHAIN_BYTES, 'bytes')
    if (derivations.push(derivation) > MAX_CONCLUSIONS) throw overLimit('The reasoning', MAX_CONCLUSIONS, 'conclusions')
    stream(`${step.conclusion}\n`)
  }
  return {
    conclusions: derivations.map(({ fact }) => fact.text),
    chain: derivations.map(stepOf),
    goal: goal && prove(goal, facts, derivations),
  }
}

function parseProblem({ facts, rules, goal }: Problem) {
  let words = 0
  function count(statements: Statement[]): void {
    for (const statement of statements) words += statement.words.length
    if (words > MAX_INPUT_WORDS) throw overLimit('The text of the facts and rules', MAX_INPUT_WORDS, 'words')
  }
  return {
    facts: facts.map((source, index) => {
      const fact = parseStatement(source, `facts[${index}]`)
      count([fact])
      return fact
    }),
    rules: rules.map((source, index) => {
      const rule = parseRule(source, index)
      count([...rule.conditions, ...rule.conclusions])
      return rule
    }),
    goal: typeof goal === 'string' ? parseStatement(goal, 'goal') : null,
  }
}

const stepOf = ({ fact, rule, premises }: Derivation): Step => ({
  conclusion: fact.text,
  rule,
  premises: premises.map(({ text }) => text),
})

function prove(goal: Statement, given: Statement[], derivations: Derivation[]): Goal {
  const fact = [...given, ...derivations.map(({ fact }) => fact)].find((known) => match(goal, known, new Map()))
  const needed = new Set([fact])
  const proof: Step[] = []
  // Premises come before what they prove, so one backward pass finds them all without recursion.
  for (const derivation of derivations.toReversed()) {
    if (!needed.has(derivation.fact)) continue
    for (const premise of derivation.premises) needed.add(premise)
    proof.push(stepOf(derivation))
  }
  return { statement: goal.text, proved: fact !== undefined, fact: fact?.text ?? null, proof: proof.reverse() }
}

export default forwardChain satisfies Handler<Problem>
