import type { CallContext, Handler } from '../seam.ts'
import type { Goal, Step } from './forward-chain.ts'
import { clip, counted, listed } from './text/wording.ts'

type Input = { chain: Step[]; goal?: Goal | null }

const MAX_STEPS_TOLD = 5
const MAX_PREMISES_TOLD = 4

const quoted = (statement: string) => `"${clip(statement, 120)}"`

function summarizeReasoning({ chain, goal }: Input, { stream }: CallContext): { summary: string } {
  const sentences = [
    chain.length === 0
      ? 'Nothing new follows from the facts and rules.'
      : `The rules lead to ${counted(chain.length, 'new conclusion')}.`,
    ...(goal ? [outcome(goal)] : []),
    ...retell(goal?.proof.length ? goal.proof : chain),
  ]
  for (const [index, sentence] of sentences.entries()) stream(index === 0 ? sentence : ` ${sentence}`)
  return { summary: sentences.join(' ') }
}

function outcome({ statement, proved, proof }: Goal): string {
  const goal = `The goal ${quoted(statement)}`
  if (!proved) return `${goal} could not be proved, which does not make it false.`
  return proof.length === 0
    ? `${goal} is among the given facts.`
    : `${goal} is proved in ${counted(proof.length, 'step')}.`
}

function retell(steps: Step[]): string[] {
  if (steps.length <= MAX_STEPS_TOLD) return steps.map(explain)
  const opening = steps.slice(0, MAX_STEPS_TOLD - 2)
  const skipped = steps.length - opening.length - 1
  return [...opening.map(explain), `Another ${skipped} steps come before the last.`, ...steps.slice(-1).map(explain)]
}

function explain({ conclusion, rule, premises }: Step): string {
  const reasons = listed(premises.slice(0, MAX_PREMISES_TOLD).map(quoted), premises.length)
  return `From ${reasons} it follows that ${quoted(conclusion)} (${clip(rule, 100)}).`
}

export default summarizeReasoning satisfies Handler<Input>
