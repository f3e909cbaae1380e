import { isObject } from '../../base/json.ts'
import type { EventType, TypedEvent, TypedStoredEvent } from '../../client/index.ts'
import type { StepStatus } from '../graph/status.ts'

export type StatusChange = { seq: number; atMs: number; status: StepStatus }

/**
 * One attempt at a node. A retry, or another round of a loop, is a new one. An agent's next reply and a call that is
 * sent again after a restart are not, though their events have a new `attempt` number.
 */
export interface Attempt {
  /** The `seq` of its first event. */
  seq: number
  path: string
  /** Its path with `[]` for any item of a map, as in the drawing. */
  nodeId: string
  /** Counts from 1 in each visit to the node. */
  number: number
  /** The `attempt` of its latest event. */
  eventNumber: number
  /** A `visit` is the first attempt. A `resumption` goes on with the last one, which the run's failure had stopped. */
  kind: 'visit' | 'retry' | 'resumption'
  /** The attempt of the node around it, or of the node whose fallback it is. */
  parent?: Attempt
  /** For a compensation: the latest attempt at the node that it undoes. */
  undoes?: Attempt
  /** The next attempt with the same path. */
  next?: Attempt
  startMs: number
  statusChanges: StatusChange[]
  events: TypedStoredEvent[]
  openRequests: number
  /** The child run of a `run` node, which all attempts of a visit share. */
  child?: { id: string; workflow: string; seq: number }
  /** Partial output by path, since a team's members each have their own. */
  texts: Map<string, string>
  /** A model's reasoning, for each reply. It is not stored, so this has only what streamed while the page was open. */
  reasoning: Map<string, string>
}

export const isActive = (status: StepStatus) => status === 'running' || status === 'waiting'
export const isOpen = (status: StepStatus) => isActive(status) || status === 'retrying'

export const statusAt = ({ statusChanges, seq: first, startMs }: Attempt, seq = Infinity): StatusChange =>
  statusChanges.findLast((change) => change.seq <= seq) ?? { seq: first, atMs: startMs, status: 'running' }

export const nextOf = ({ next }: Attempt, seq = Infinity) => (next && next.seq <= seq ? next : undefined)

/** The attempt around this one as of `seq`, following it through each retry of the run. */
export function parentOf({ parent }: Attempt, seq = Infinity): Attempt | undefined {
  while (parent && nextOf(parent, seq)?.kind === 'resumption') parent = parent.next
  return parent
}

/** The node that stands for an attempt in the drawing, which has no fallbacks or compensations. */
export const boxOf = ({ nodeId }: Attempt) => nodeId.replace(/\.(fallback|compensate)\b.*/, '')

export const eventsOf = <Type extends EventType>({ events }: Attempt, type: Type, seq = Infinity) =>
  events.filter((event) => event.type === type && event.seq <= seq) as TypedEvent<Type>[]

/** The data of the attempt's latest event of a type, up to `seq`. */
export const dataOf = <Type extends EventType>(attempt: Attempt, type: Type, seq = Infinity) =>
  eventsOf(attempt, type, seq).at(-1)?.data as TypedEvent<Type>['data'] | undefined

export function tokensOf(attempt: Attempt, seq: number): number {
  let total = 0
  for (const event of attempt.events)
    if (event.seq <= seq && (event.type === 'model.returned' || event.type === 'model.failed'))
      total += event.data.tokens?.total_tokens ?? 0
  return total || (dataOf(attempt, 'node.completed', seq)?.tokens?.total_tokens ?? 0)
}

/** Whether a person rejected the tool call, or nobody approved it in time. */
export const wasRejected = ({ refused, result }: TypedEvent<'tool.returned'>['data']) =>
  refused && isObject(result) && isObject(result.error) && result.error.code === 'not_approved'

function completion(attempt: Attempt, { output, error }: TypedEvent<'node.completed'>['data']): StepStatus {
  if (error) return 'recovered'
  const isNo = output === false || (isObject(output) && output.approved === false)
  if (isNo && dataOf(attempt, 'node.started')?.type === 'human') return 'answered no'
  return eventsOf(attempt, 'tool.returned').some(({ data }) => wasRejected(data)) ? 'call rejected' : 'completed'
}

/** The status that an event gives its attempt, if it changes that. */
export function statusAfter(attempt: Attempt, event: TypedStoredEvent): StepStatus | undefined {
  const { status } = statusAt(attempt)
  switch (event.type) {
    case 'node.completed':
      return completion(attempt, event.data)
    case 'node.failed':
      return 'failed'
    case 'node.retrying':
      // Without a failure before it, the attempt goes on and only its call is sent again.
      return status === 'failed' ? 'retrying' : undefined
    case 'node.cancelled':
      return status === 'retrying' ? 'failed' : isActive(status) ? 'cancelled' : undefined
    case 'request.opened':
      return 'waiting'
    case 'request.closed':
      if (attempt.openRequests > 0) return undefined
      // An escalation is opened by a failure, which stands unless the answer gives the node an output.
      return dataOf(attempt, 'node.failed') ? 'failed' : 'running'
    default:
      return undefined
  }
}

/** Each time that the attempt's call was sent again without the attempt failing, as after a restart. */
export function resendsOf(attempt: Attempt, seq: number) {
  const failedAt = eventsOf(attempt, 'node.failed')[0]?.seq ?? Infinity
  return eventsOf(attempt, 'node.retrying', Math.min(seq, failedAt))
}
