import type { Header } from '../engine/records.ts'
import { sha256 } from '../platform/hash.ts'
import type { TraceOrigin } from '../platform/principal.ts'

// The ids of traces and spans are worked out from what a run stores anyway, so they are the same after a restart.

/** What the ids need of a run. `trace` is the trace of whoever started it. */
export type TracedRun = { id: string; trace?: TraceOrigin }

/** A run joins its caller's trace, unless that is only linked. */
export const parentOf = ({ trace }: TracedRun): TraceOrigin | undefined => (trace?.isLink ? undefined : trace)

export const isSampled = (run: TracedRun): boolean => parentOf(run)?.isSampled ?? true

export const traceIdOf = (run: TracedRun): string => parentOf(run)?.traceId ?? sha256(`trace/${run.id}`).slice(0, 32)

/** Each `/retry` begins a new round, in which the tasks that go on get new spans. The first round is 0. */
export const roundOf = (header: Header): number => header.spanStart ?? 0

/** `number` is the id of the header, of a task, or of one sending of a call. No two of those in a run are the same. */
export const spanIdOf = ({ id }: TracedRun, round: number, number: number): string =>
  sha256(`span/${id}/${round}/${number}`).slice(0, 16)

/** The context in which work outside the run becomes a child of one of its spans. */
export const contextAt = (run: TracedRun, header: Header, number: number): TraceOrigin => ({
  traceId: traceIdOf(run),
  spanId: spanIdOf(run, roundOf(header), number),
  isSampled: isSampled(run),
})

export const toTraceparent = ({ traceId, spanId, isSampled }: TraceOrigin): string =>
  `00-${traceId}-${spanId}-${isSampled ? '01' : '00'}`
