import { isoTime } from '../base/duration.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Changes } from '../engine/machine.ts'
import type { OpenRequest } from '../engine/messages.ts'
import type { Question } from '../engine/records.ts'
import { describe } from '../engine/tasks/waits.ts'
import type { Labels } from '../graph/labels.ts'
import type { Destination } from '../platform/outbox.ts'
import type { Remote } from '../platform/rpc.ts'
import { answerPathOf } from './answer-links.ts'
import { parseRunId } from './ids.ts'
import type { Run, Runs } from './runs.ts'
import type { Store } from './storage/store.ts'

/** A request to a person, as the tenant's list shows it. A `truncated` one must be read by its id. */
export type RequestListing = OpenRequest & {
  run_id: string
  conversation_id: string
  workflow: string
  user_id: string | null
  /** Left out for a token. */
  labels?: Labels
  opened_at: string
  truncated?: true
}

/** `causedBy` are the users of the runs that caused this request's run. */
export type RequestUpdate = { listing: RequestListing; number: number; answerPath: string; causedBy: string[] }

/** What a conversation needs of its tenant's list of requests. */
export interface RequestListWriter {
  /** Forgets a run's requests but for these. Returns those of them that the list lacks. */
  keepOnly(run: string, numbers: number[]): number[]
  add(updates: RequestUpdate[]): void
  forgetConversation(id: string): void
}

export const REQUESTS_QUEUE = 'open'
const MAX_LISTED_LENGTH = 16_000
const BATCH = 200

/** Whether a commit opened or closed a request to a person. */
export const changesQuestions = ({ commands }: Changes): boolean =>
  commands.some(({ type }) => type === 'list_questions')

function updateOf(store: Store, { machine, summary }: Run, question: Question): RequestUpdate {
  const { id: run_id, conversation_id, workflow, user_id } = machine.header.identity
  const request = describe(machine, question)
  const opened_at = isoTime(question.openedAt ?? summary.createdAt)
  const listing: RequestListing = {
    ...request,
    run_id,
    conversation_id,
    workflow,
    user_id,
    labels: summary.labels ?? {},
    opened_at,
  }
  if (stringifyJson(request).length > MAX_LISTED_LENGTH)
    Object.assign(listing, {
      prompt: question.prompt.slice(0, 2_000).toWellFormed(),
      schema: undefined,
      tool: undefined,
      input_schema: undefined,
      truncated: true,
    })
  return {
    listing,
    number: question.request ?? 0,
    answerPath: answerPathOf(store, run_id, request.id),
    causedBy: summary.cause?.users ?? [],
  }
}

/** Keeps the tenant's list of requests in step. A message is the id of a run whose requests have changed. */
export function requestsDestination(
  store: Store,
  runs: Runs,
  list: () => Remote<RequestListWriter>,
): Destination<string> {
  /** An ended run has none, and may have been removed. */
  function questionsOf(id: string) {
    const { number } = parseRunId(id)
    const run = store.open.get(number)?.id === id ? runs.get(number) : undefined
    return run ? run.questions.map((question) => ({ run, question })) : []
  }
  return {
    batchMs: 200,
    maxDelayMs: 5_000,
    describe: (run) => ({ what: "an update of the tenant's list of requests", run }),

    async send([id]) {
      const missing = await list().keepOnly(
        id,
        questionsOf(id).map(({ question }) => question.request ?? 0),
      )
      const batch = new Set(missing.slice(0, BATCH))
      const updates = questionsOf(id).flatMap(({ run, question }) =>
        batch.has(question.request ?? 0) ? updateOf(store, run, question) : [],
      )
      if (updates.length > 0) await list().add(updates)
      return missing.length > BATCH ? 0 : 1
    },
  }
}
