import { own } from '../base/json.ts'
import { sizeOf } from '../base/size.ts'
import { manifestOf, workflowOf } from './context.ts'
import type { Machine } from './machine.ts'
import type { Call, GraphTask, Task } from './records.ts'

// A call's input exists several times over while it is sent, and an isolate has 128 MB.
const INPUT_BYTES_IN_FLIGHT = 8 * 1024 * 1024
const measured = new WeakMap<Call, number>()

function inputBytes(call: Call): number {
  const bytes = measured.get(call) ?? sizeOf(call.input)
  measured.set(call, bytes)
  return bytes
}

/**
 * Whether a call fits the limits of one called workflow, or without `graph` the run's, which cover compensations too.
 * Calls that wait for their turn under a `rate_limit` hold back only later calls to the same protocol.
 */
function hasRoomIn(m: Machine, graph: GraphTask | undefined, protocol: string, hasTurn = false): boolean {
  const ahead =
    hasTurn || m.awaitingTurn.size === 0 ? [] : [...m.awaitingTurn].filter((call) => call.protocol === protocol)
  if (m.inFlight.size + ahead.length === 0) return true
  const calls = [...m.inFlight, ...ahead].filter((call) => !graph || m.lineage(call).includes(graph))
  if (!graph) {
    if (calls.reduce((sum, call) => sum + inputBytes(call), 0) >= INPUT_BYTES_IN_FLIGHT) return false
    const window = own(m.header.windows, protocol)
    if (window && calls.filter((call) => call.protocol === protocol).length >= Math.floor(window.size)) return false
  }
  const { limits } = graph ? workflowOf(m, graph) : m.plan.main
  const tagged = (tag: string) => calls.filter((call) => manifestOf(m, call.protocol).tags.includes(tag)).length
  return (
    calls.length < limits.concurrency &&
    manifestOf(m, protocol).tags.every((tag) => tagged(tag) < (own(limits.tags, tag) ?? Number.POSITIVE_INFINITY))
  )
}

const hasRoom = (m: Machine, task: Task, protocol: string, hasTurn: boolean): boolean =>
  [undefined, ...m.calledWorkflows(task)].every((graph) => hasRoomIn(m, graph, protocol, hasTurn))

const maySend = (m: Machine, protocol: string) => m.environment.maySend(m.callsSent, manifestOf(m, protocol).readOnly)

/** Whether the task may make its call now. If not, it is queued, and `admitNext` wakes it when a slot is free. */
export function admit(m: Machine, task: Task, protocol: string, hasTurn = false): boolean {
  const admitted = hasRoom(m, task, protocol, hasTurn) && maySend(m, protocol)
  if (admitted && task.blocked) m.update(task, { blocked: undefined })
  if (!admitted && !task.blocked) m.update(task, { blocked: { protocol } })
  return admitted
}

/** Wakes the oldest task that could call now. Returns whether there was one. */
export function admitNext(m: Machine): boolean {
  if (m.inFlight.size >= m.plan.main.limits.concurrency) return false
  for (const [protocol, queue] of m.blocked) {
    const head = queue.first((graph) => hasRoomIn(m, graph, protocol))
    if (!head || !maySend(m, protocol)) continue
    m.wake(head)
    return true
  }
  return false
}

/**
 * Halves a protocol's concurrency limit when it answers 429 or 503, and raises it by about one for each full window of
 * successful calls.
 */
export function adaptConcurrency(m: Machine, call: Call, isThrottled: boolean): void {
  const { header } = m
  const { [call.protocol]: _, ...others } = header.windows
  const window = own(header.windows, call.protocol)
  if (isThrottled && (call.sent ?? 0) >= (window?.since ?? 0)) {
    const inFlight = [...m.inFlight].filter(({ protocol }) => protocol === call.protocol).length
    const size = Math.max(1, Math.min(inFlight, window?.size ?? inFlight) / 2)
    header.windows = { ...others, [call.protocol]: { size, since: m.newId() } }
  } else if (!isThrottled && window) {
    const size = window.size + 1 / window.size
    header.windows =
      size >= m.plan.main.limits.concurrency ? others : { ...others, [call.protocol]: { ...window, size } }
  }
}
