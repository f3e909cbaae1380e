import * as z from 'zod'
import type { Delivered, Delivery } from '../conversation/service.ts'
import { OMISSIBLE } from '../engine/inspect.ts'
import { validate } from '../graph/shape.ts'
import { jsonResponse } from '../platform/large-json.ts'
import { numeric } from './shapes.ts'
import { runEventsResponse } from './streams/run-events.ts'

const MAX_WAIT_S = 60

export const wait = numeric(z.number().min(0).max(MAX_WAIT_S, `is past the limit of ${MAX_WAIT_S} seconds`))
export const waitQuery = z.object({ wait: wait.optional() })
export const runQuery = waitQuery.extend({
  omit: z
    .enum(['state', 'waiting', 'state,waiting', 'waiting,state'])
    .optional()
    .describe("Leaves out the run's state, which may hold a long history, or its open requests, or both"),
})

type RunQuery = z.infer<typeof runQuery>

const resumption = z.object({ 'Last-Event-ID': numeric(z.int().min(0)).optional() })

export const wantsStream = ({ headers }: Request): boolean =>
  headers.get('accept')?.includes('text/event-stream') ?? false

export function lastEventId({ headers }: Request): number | undefined {
  return validate(resumption, { 'Last-Event-ID': headers.get('last-event-id') || undefined })['Last-Event-ID']
}

export const waitOf = ({ wait = 0, omit }: RunQuery): Delivery => ({
  waitMs: wait * 1000,
  omit: OMISSIBLE.filter((member) => omit?.includes(member)),
})

export function deliveryOf({ request, query }: { request: Request; query: RunQuery }): Delivery {
  return wantsStream(request) ? { after: lastEventId(request) ?? 0 } : waitOf(query)
}

export const asRun = (delivered: Delivered): Response =>
  'stream' in delivered ? runEventsResponse(delivered) : jsonResponse(delivered.run)

/** 202 for a run that was started, or 200 if the caller waited and there is nothing more to wait for. */
export function asStarted(delivered: Delivered, waited?: number): Response {
  if ('stream' in delivered) return runEventsResponse(delivered)
  const { run, settled } = delivered
  return jsonResponse(run, {
    status: waited !== undefined && settled ? 200 : 202,
    headers: { location: `/v1/runs/${run.id}` },
  })
}
