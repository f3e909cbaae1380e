import { Failure, runError } from '../../base/failure.ts'
import { isObject, type JsonObject } from '../../base/json.ts'
import type { IdempotencyKey } from '../../conversation/idempotency.ts'
import type { Env } from '../../platform/env.ts'
import { derivedUuid } from '../../platform/hash.ts'
import { isListed } from '../../platform/principal.ts'
import { settingsOf } from '../../platform/settings.ts'
import type { IntentCall } from '../execute.ts'
import { conversationOf } from '../home.ts'
import type { Intent, IntentResult } from '../orchestrator.ts'
import { guide, isStanding } from './guided.ts'
import { recordSentence } from './history.ts'
import type { ArrivedQuery, IntentResponse, Query, Timing } from './query.ts'
import { firstAnswer, loadReaders } from './readers.ts'
import type { Draft, Reading, Situation } from './reading.ts'
import { readBinding, readByRules } from './rules.ts'
import { openIn, situationIn } from './situation.ts'

/** How a sentence with an `Idempotency-Key` was read. The same words can mean something else a moment later. */
type Decision = { reading: Reading; refusal?: IntentResponse }

type Execute = (intent: Intent, call: IntentCall) => Promise<IntentResult>

/** What a sentence has left to do in a transaction, after an intent that completed or failed. */
type Unfinished = { next: JsonObject; transaction: string | null; error?: string }

const MAX_STEPS = 5
const CLOCK_SLACK_MS = 50

const OUTDATED = {
  type: 'question',
  question: 'Things have changed since that yes, so it was not acted on. What would you like to do?',
  missing: ['confirmation'],
} satisfies Reading

async function read(query: string, situation: Situation, env: Env, tenant: string): Promise<Reading> {
  const { models } = settingsOf(env)
  if (models.length === 0 || readBinding(query, situation)) return readByRules(query, situation)
  const { readByModel } = await import('./model.ts')
  const byModel = await readByModel(query, situation, env, tenant, models)
  const byRules = readByRules(query, situation)
  if (!byModel) return byRules
  return firstAnswer(situation.readers, (reader) => reader.review?.(byModel, byRules, situation)) ?? byModel
}

/** A token's sentence is read as if there were no workflows but its own, so that no answer can tell of the others. */
async function readFor({ principal, env }: IntentCall, query: string, situation: Situation): Promise<Reading> {
  const starters = situation.starters.filter(({ workflow }) => isListed(principal, 'workflows', workflow))
  if (principal.kind === 'token' && starters.length + situation.open.length === 0)
    throw new Failure('forbidden', "none of the token's workflows takes intents")
  const reading = await read(query, { ...situation, starters }, env, principal.tenant)
  const isForAnother = () =>
    starters.length < situation.starters.length && readByRules(query, situation).type !== 'none'
  if (reading.type === 'none' && isForAnother())
    throw new Failure('forbidden', "that asks for a workflow that is not among the token's")
  return reading.type === 'none' && situation.guided ? guide(query, { ...situation, starters }) : reading
}

function readNext({ next, transaction, error }: Unfinished, situation: Situation): Reading {
  const target = situation.open.find((open) => open.transaction === transaction)
  const reading =
    target && firstAnswer(situation.readers, (reader) => reader.readNext?.(next, target, situation, error))
  return reading ?? { type: 'none', message: 'there is no further step' }
}

const isAcceptance = (reading: Reading | undefined) => reading?.type === 'intent' && reading.accepted !== undefined

async function homeOf(
  { conversation_id, transaction_id }: Query['context'],
  { conversations, idempotencyKey }: IntentCall,
) {
  if (conversation_id !== undefined) return conversation_id
  if (transaction_id === undefined)
    return idempotencyKey ? derivedUuid(`undefined/${idempotencyKey.key}`) : crypto.randomUUID()
  return (await conversationOf(conversations, transaction_id)) ?? transaction_id
}

const shown = ({ domain, operation, parameters }: Draft) => ({ domain, operation, parameters })

/** The answer to a sentence that goes no further than the mapper. */
function answerOf(reading: Exclude<Reading, { type: 'intent' }>, { context }: Query): IntentResponse {
  if (reading.type === 'none') throw new Failure('unknown_intent', reading.message)
  const common = { transaction_id: reading.draft?.transaction ?? context.transaction_id ?? null, run_id: null }
  if (reading.type === 'question') {
    const { question, missing } = reading
    return { status: 'pending', state: 'needs_clarification', results: { question, missing }, ...common, intent: null }
  }
  const { draft, expected } = reading
  const next = expected.length > 0 ? `Next can come: ${expected.join(', ')}` : 'An earlier intent is still under way'
  const error = runError('out_of_order', `${draft.operation} does not fit here. ${next}`, { details: { expected } })
  return { status: 'failed', state: `${draft.operation}_failed`, results: null, error, ...common, intent: shown(draft) }
}

/** Reads a sentence, or with `after` works out its next step, and acts on that. */
async function takeStep(
  request: ArrivedQuery,
  call: IntentCall,
  execute: Execute,
  conversation_id: string,
  after?: Unfinished,
): Promise<{ reading: Reading; response?: IntentResponse }> {
  const { idempotencyKey: key, conversations, catalog } = call
  const { query } = request
  const { guided, ...context } = request.context
  const conversation = conversations.at(conversation_id)
  const recall = async () => (key ? ((await conversation.findKey(key, 'sentence')) as Decision | null) : null)
  const wasSent = async (key: IdempotencyKey) =>
    ((await conversation.findKey(key)) ?? (await conversation.findKey(key, 'orchestrator'))) !== null

  async function decide(): Promise<Decision> {
    const readers = await loadReaders(call.intentHooks.sentenceReaders)
    const known = await situationIn(conversation, catalog, readers, request)
    const flags = readers.flatMap((reader) => reader.flags?.(call.env) ?? [])
    const situation = { ...known.situation, guided, flags }
    // Before the reading, which may be slow or fail: a yes that comes after this sentence must not find the proposal.
    if (situation.proposal && !after && !isAcceptance(readBinding(query, situation))) await known.withdrawProposal()
    const made = { reading: after ? readNext(after, situation) : await readFor(call, query, situation) }
    if (made.reading.type === 'none') return (await recall()) ?? made
    // Of repeats that arrive together, one decides for all.
    const rival = key && (await conversation.claimKey(key, 'sentence', made))
    if (rival) return rival as Decision
    await known.note(made.reading)
    return made
  }

  const decision = (await recall()) ?? (await decide())
  const { reading, refusal } = decision
  if (refusal) return { reading, response: refusal }
  if (after && reading.type === 'none') return { reading }
  if (reading.type !== 'intent') return { reading, response: { ...answerOf(reading, request), conversation_id } }

  // A repeat may come long after a first try that was cut off before it reached the transaction.
  if (key && reading.accepted) {
    const [now] = await openIn(conversation, reading.accepted.transaction)
    if (!isStanding(reading.accepted, now) && !(await wasSent(key)))
      return { reading, response: { ...answerOf(OUTDATED, request), conversation_id } }
  }

  const intent = shown(reading.draft)
  const transaction_id = reading.draft.transaction ?? context.transaction_id
  const ids = { ...context, conversation_id, ...(transaction_id !== undefined && { transaction_id }) }
  const result = await execute({ ...intent, context: ids }, call).catch(async (thrown) => {
    // A refused request does not use up its key.
    if (key && thrown instanceof Failure && !(await conversation.findKey(key).catch(() => null)))
      await conversation.settleKey(key, 'sentence', null)
    throw thrown
  })
  const response = { conversation_id, ...result, intent }
  // The conversation keeps no record of an intent that came too early, and would take a repeat once its time had come.
  if (key && isObject(result.error) && result.error.code === 'out_of_order')
    await conversation.settleKey(key, 'sentence', { ...decision, refusal: response })
  return { reading, response }
}

/** Maps a sentence to an intent and has it executed, or asks for what is missing. Both then join the messages. */
export async function sendQuery(
  sent: Query,
  call: IntentCall,
  execute: Execute,
  timing: Timing = { at: Date.now(), pauseMs: 0 },
): Promise<IntentResponse> {
  const request = { ...sent, ...timing }
  const home = await homeOf(request.context, call)
  const key = call.idempotencyKey
  const first = await takeStep(request, call, execute, home)
  let { reading, response } = first as Required<typeof first>
  for (let step = 1; step < MAX_STEPS && reading.type === 'intent' && reading.next; step++) {
    if (response.status === 'pending') break
    const stepCall = { ...call, idempotencyKey: key && { ...key, key: `step${step}/${key.key}` } }
    const error = isObject(response.error) ? String(response.error.message) : undefined
    const after = { next: reading.next, transaction: response.transaction_id, error }
    const taken = await takeStep(request, stepCall, execute, home, after)
    reading = taken.reading
    if (taken.response) response = { ...taken.response, intent: response.intent }
  }
  // A yes does not count during the pause, so a caller that waits for this answer is never too early.
  if (reading.type === 'question' && reading.proposal && timing.pauseMs > 0)
    await new Promise((resolve) => setTimeout(resolve, timing.pauseMs + CLOCK_SLACK_MS))
  await recordSentence(request.query, response, call)
  return response
}
