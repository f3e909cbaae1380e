import type { Visit } from '../engine/records.ts'
import type { Env } from '../platform/env.ts'
import type { Destination } from '../platform/outbox.ts'
import type { TraceOrigin } from '../platform/principal.ts'
import { type Settings, settingsOf } from '../platform/settings.ts'
import type { OutgoingSpan } from '../traces/collector.ts'
import { contextAt, isSampled, toTraceparent } from '../traces/context.ts'
import { SpanRecorder } from '../traces/recorder.ts'
import type { ConversationOutbox } from './retention.ts'
import type { Run } from './runs.ts'
import { traceKey } from './storage/keys.ts'
import type { Store } from './storage/store.ts'

// A commit holds the spans that it ends, so the outbox needs only the numbers of the runs that have some to send.

// One queue, so that a slow collector takes only one of the six connections that may wait for an answer.
const QUEUE = 'spans'
const MAX_WAITING_RUNS = 1_000
// A batch ends at the first of these: its spans, the length of their texts, or that of the commits read for it.
const BATCH = { spans: 1_000, characters: 500_000, read: 2_000_000 }
const BATCHES_PER_DELIVERY = 4
/** With traces on, `RETENTION` keeps a run at least this long, for its spans to be sent. */
const MIN_KEPT_MS = 5_000

/** The first span of a run that has not been sent: its commit's position in the journal, and its index there. */
type Cursor = [position: number, index: number]

export const recorderFor = ({ traces }: Settings, { summary, machine }: Run): SpanRecorder | undefined =>
  traces && isSampled(summary) ? new SpanRecorder(machine, traces.capturesContent) : undefined

/** The header that names the span of a call in flight. */
export const traceparentOf = (env: Env, { summary, machine }: Run, call: number): string | undefined =>
  settingsOf(env).traces && toTraceparent(contextAt(summary, machine.header, machine.get(call, 'call').sent ?? call))

/** The span of a `run` node, for its child to start under. Undefined if the run is not traced. */
export const childTraceOf = ({ summary, machine }: Run, visit: Visit): TraceOrigin | undefined =>
  visit.spanStart !== undefined || summary.trace ? contextAt(summary, machine.header, visit.id) : undefined

export const keptMsOf = ({ retentionMs, traces }: Settings): number | undefined =>
  traces && retentionMs !== undefined ? Math.max(retentionMs, MIN_KEPT_MS) : retentionMs

/** A run that finds the queue full is left out, until another of its commits ends a span. */
export function queueSpans(outbox: ConversationOutbox, run: number): void {
  if (outbox.pending('traces', QUEUE).length < MAX_WAITING_RUNS) outbox.add('traces', QUEUE, run)
}

/** Reads one batch from the front of `runs`. `finished` is how many of those it has read to their end. */
function readBatch(store: Store, runs: number[]) {
  const spans: OutgoingSpan[] = []
  const cursors = new Map<number, Cursor>()
  let [characters, read] = [0, 0]
  const isFull = () => spans.length >= BATCH.spans || characters >= BATCH.characters || read >= BATCH.read
  for (const [finished, number] of runs.entries()) {
    const summary = store.summary(number)
    if (!summary) continue
    const { id, trace } = summary
    const run = { id, trace, tenant: store.meta.tenant, conversation: store.meta.id }
    const [from, first] = store.kv.get<Cursor>(traceKey(number)) ?? [0, 0]
    for (const { position, commit, length } of store.journal(summary).commitsFrom(from)) {
      const { round = 0, spans: ended = [] } = commit.ended ?? {}
      for (let index = position === from ? first : 0; index < ended.length; index++) {
        if (isFull()) return { spans, cursors: cursors.set(number, [position, index]), finished }
        const span = ended[index] as OutgoingSpan['span']
        spans.push({ run, round, end: commit.stimulus.at, span })
        for (const value of Object.values(span)) characters += typeof value === 'string' ? value.length : 0
      }
      cursors.set(number, [position + 1, 0])
      read += length
      if (isFull()) return { spans, cursors, finished }
    }
  }
  return { spans, cursors, finished: runs.length }
}

export interface TraceHooks {
  outbox(): ConversationOutbox
  /** Whether the conversation has been deleted. */
  isErased(): boolean
}

export function traceDestination(store: Store, env: Env, hooks: TraceHooks): Destination<number> {
  return {
    batchMs: 500,
    maxDelayMs: 60_000,
    // About ten minutes.
    maxFailures: 15,
    givesUpTogether: true,
    describe: () => ({ what: 'an export of spans', conversation: store.meta.id }),

    async send(messages) {
      const { traces } = settingsOf(env)
      if (!traces) return messages.length
      let runs = [...new Set(messages)]
      for (let batches = 0; batches < BATCHES_PER_DELIVERY && runs.length > 0; batches++) {
        const { spans, cursors, finished } = readBatch(store, runs)
        const { tenant } = store.meta
        if (spans.length > 0) await (await import('../traces/collector.ts')).postSpans(env, traces, tenant, spans)
        if (hooks.isErased()) return messages.length
        for (const [number, cursor] of cursors) if (store.summary(number)) store.kv.put(traceKey(number), cursor)
        // A run that has more goes to the back, so that a long one does not keep the others waiting.
        runs = [...runs.slice(finished + 1), ...runs.slice(finished, finished + 1)]
      }
      for (const number of runs) hooks.outbox().add('traces', QUEUE, number)
      return messages.length
    },
  }
}
