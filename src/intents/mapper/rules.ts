import { readAwaited } from './awaited.ts'
import { clarifyCancel, clarifyConfirm, readCommitment } from './commitment.ts'
import { askForYesOrNo, readAssent } from './guided.ts'
import { afterLeadIn, isBare, isRequest, POLITE } from './mood.ts'
import { exampleOf, firstAnswer } from './readers.ts'
import { ask, isSameKind, type OpenQuestion, type Reading, type Situation } from './reading.ts'
import { phrases, Sentence } from './sentence.ts'
import { completeWorkflow, readWorkflow } from './workflows.ts'

const NEVER_MIND = phrases(
  'never mind, nevermind, forget it, forget that, cancel, cancel that, cancel it, stop, no thanks',
)
const LISTED = 30

function nothing({ starters, readers, open: [current] }: Situation): Reading {
  const known = starters
    .map((starter) => ({ name: `${starter.domain}/${starter.operation}`, example: exampleOf(readers, starter) }))
    .sort((a, b) => Number(b.example !== undefined) - Number(a.example !== undefined))
    .slice(0, LISTED)
    .map(({ name, example }) => (example === undefined ? name : `${name} ("${example}")`))
  const next = current?.accepts.length
    ? ` The open ${current.domain} transaction takes: ${current.accepts.join(', ')}.`
    : ''
  return {
    type: 'none',
    message: `no intent was found in that sentence. What is understood: ${known.join(', ') || 'nothing yet, as no workflow has intents'}.${next}`,
  }
}

const isAgreeing = (sentence: Sentence, situation: Situation) =>
  firstAnswer(situation.readers, (reader) => reader.assent?.(sentence, situation)) !== undefined

function readStandalone(sentence: Sentence, situation: Situation): Reading | undefined {
  const workflow = readWorkflow(sentence, situation)
  // What follows "analyze this:" is material, whatever it seems to ask for.
  if (workflow?.isSure) return workflow.reading
  const clarification = clarifyConfirm(sentence, situation)
  return (
    clarifyCancel(sentence, situation) ??
    firstAnswer(situation.readers, (reader) => reader.read?.(sentence, situation)) ??
    readAwaited(sentence, situation) ??
    (clarification && (askForYesOrNo(situation) ?? clarification)) ??
    workflow?.reading
  )
}

function readAnswer(sentence: Sentence, asked: OpenQuestion, situation: Situation): Reading | undefined {
  const { starters, readers } = situation
  const { draft } = asked
  const starter = starters.find((known) => isSameKind(known, draft))
  if (starter && draft.transaction === undefined && exampleOf(readers, draft) === undefined)
    return completeWorkflow(sentence, asked, starter)
  return firstAnswer(readers, (reader) => reader.readAnswer?.(sentence, asked, situation))
}

/** What only the rules may decide: dropping a question, confirming, cancelling, and what a reader reads first. */
export function readBinding(text: string, situation: Situation): Reading | undefined {
  const sentence = new Sentence(text)
  const { readers, guided, asked } = situation
  const first = firstAnswer(readers, (reader) => reader.readFirst?.(sentence, situation))
  // This may be "cancel it", in answer to the question whether to cancel.
  if (first?.type === 'intent') return first
  const dropped = sentence.at(NEVER_MIND, afterLeadIn(sentence))
  // Just after any other question, "cancel that" withdraws the request and not an order.
  if (asked && dropped !== undefined && sentence.skip(POLITE, dropped) === sentence.length)
    return ask('That request is dropped, and no order was touched. What would you like to do?', ['intent'])
  const reading = first ?? readCommitment(sentence, situation) ?? readAssent(sentence, situation, 'yes')
  if (reading?.type === 'intent' && reading.draft.operation === 'cancel')
    return firstAnswer(readers, (reader) => reader.checkCancel?.(reading, sentence, situation)) ?? reading
  // After "Shall I search for a laptop?", "yes, order it" must not place the order that is open.
  const isConfirm = reading && 'draft' in reading && reading.draft?.operation === 'confirm'
  const again = isConfirm && askForYesOrNo(situation)
  if (again) return again
  if (!guided || reading?.type !== 'early') return reading
  return firstAnswer(readers, (reader) => reader.readEarly?.(reading.draft, situation)) ?? reading
}

export function readByRules(text: string, situation: Situation): Reading {
  const binding = readBinding(text, situation)
  if (binding) return binding
  const sentence = new Sentence(text)
  const { asked } = situation
  const fresh = readStandalone(sentence, situation)
  const draft = fresh && 'draft' in fresh ? fresh.draft : undefined
  const isAnother = fresh && !(draft && asked && isSameKind(draft, asked.draft))
  const isFirm = fresh?.type === 'intent' || (isAnother && (!draft || isRequest(sentence) || !isBare(sentence)))
  const isWhole = isFirm && (isAnother || draft?.operation !== 'init')
  const answer = asked && !isWhole ? readAnswer(sentence, asked, situation) : undefined
  // "Fine, and how long will the ride take?" agrees to the quote, and "fine, two of them" changes it.
  const found = answer ?? fresh
  const isChange =
    found?.type === 'intent' &&
    (found.draft.transaction === undefined || Object.keys(found.draft.parameters).length > 0)
  return (
    (isChange || asked ? undefined : readAssent(sentence, situation, 'probably')) ??
    found ??
    firstAnswer(situation.readers, (reader) => reader.clarify?.(sentence, situation)) ??
    (isAgreeing(sentence, situation) ? askForYesOrNo(situation) : undefined) ??
    nothing(situation)
  )
}
