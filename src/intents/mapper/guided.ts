import { isCommitment, isReady } from './commitment.ts'
import { exampleOf, firstAnswer } from './readers.ts'
import {
  ask,
  draftFor,
  type OngoingTransaction,
  type OpenQuestion,
  type Proposal,
  type Reading,
  type Situation,
  type Starter,
} from './reading.ts'
import { Sentence, wordsOf } from './sentence.ts'

// What `context.guided` adds: confirming with a yes to a question, and a question in place of a refusal.

const SORRY = "Sorry, I didn't understand that."
const UNCLEAR = 'I need a clear yes or no.'
const LISTED = 5
const SAME_ROOT = 4

/** Whether nothing has happened in the transaction since its terms were put to the user. */
export const isStanding = (proposal: Proposal, now: OngoingTransaction | undefined): boolean =>
  proposal.transaction === now?.transaction && proposal.revision === (now.revision ?? 0)

function askAgain(opening: string, { question = '', missing, draft }: OpenQuestion): Reading {
  return ask(`${opening} ${question.replace(`${SORRY} `, '').replace(`${UNCLEAR} `, '')}`, missing, draft)
}

/** The open question again, if it wants a yes or a no. */
export const askForYesOrNo = ({ asked }: Situation): Reading | undefined =>
  asked?.missing.includes('confirmation') ? askAgain(UNCLEAR, asked) : undefined

/** A yes to a quote gets a question. Only a sure yes to that question, as the very next sentence, confirms. */
export function readAssent(sentence: Sentence, situation: Situation, degree: 'yes' | 'probably'): Reading | undefined {
  const { guided, open, readers, proposal } = situation
  const [target] = open
  if (!guided || !target || !isReady('confirm', target, situation)) return undefined
  if (firstAnswer(readers, (reader) => reader.assent?.(sentence, situation)) !== degree) return undefined
  const isRepeat = proposal !== undefined && isStanding(proposal, target)
  if (degree === 'yes' && isRepeat) return { type: 'intent', draft: draftFor(target, 'confirm'), accepted: proposal }
  const terms = firstAnswer(readers, (reader) => reader.proposal?.(target)) ?? 'Shall I confirm it?'
  const question = isRepeat ? `${UNCLEAR} ${terms}` : terms
  const { transaction, revision = 0 } = target
  return { type: 'question', question, missing: ['confirmation'], proposal: { transaction, revision } }
}

/** "Review code", but only "analyze" where the domain, "analysis", would say the same again. */
function commandFor({ operation, domain }: Starter): string {
  const isRepetition = operation.slice(0, SAME_ROOT) === domain.slice(0, SAME_ROOT)
  return wordsOf(isRepetition ? operation : `${operation} ${domain}`).join(' ')
}

function thingsToSay({ open: [current], starters, readers }: Situation): string[] {
  const leftToReaders = readers.flatMap(({ operations = [] }) => operations)
  const commands = (current?.accepts ?? []).filter((name) => isCommitment(name) || !leftToReaders.includes(name))
  if (commands.length > 0) return commands.map((name) => wordsOf(name).join(' '))
  const examples = starters.flatMap((starter) => exampleOf(readers, starter) ?? [])
  const others = starters.filter((starter) => exampleOf(readers, starter) === undefined)
  return [...examples, ...others.map(commandFor)]
}

/** The question for a sentence that was not understood: the one still open, or else what can be done next. */
export function guide(text: string, situation: Situation): Reading {
  const { asked, readers } = situation
  if (asked?.question) return askAgain(SORRY, asked)
  const advice = firstAnswer(readers, (reader) => reader.guide?.(new Sentence(text), situation))
  if (advice) return advice
  const examples = thingsToSay(situation).slice(0, LISTED)
  const hint = examples.length > 0 ? ` You can say ${examples.map((words) => `"${words}"`).join(' or ')}.` : ''
  return ask(`${SORRY}${hint} What would you like to do?`, ['intent'])
}
