import * as z from 'zod'
import type { Pinned } from '../../catalog/resolve.ts'
import type { Action } from '../../conversation/actions.ts'
import { runRequest } from '../../conversation/client.ts'
import { parseRunId } from '../../conversation/ids.ts'
import { callerId, json } from '../../graph/fields.ts'
import { asRun, asStarted, deliveryOf, lastEventId, runQuery, waitOf, wantsStream } from '../delivery.ts'
import { event } from '../event-shapes.ts'
import { type Call, type Route, route } from '../route.ts'
import * as shapes from '../shapes.ts'

const seq = shapes.numeric(z.int().min(0))

const version = z
  .string()
  .min(1)
  .max(64)
  .describe("A version of the run's workflow, or `latest`. The run goes on under it, with today's manifests and roles")

function target({ params: { id = '' }, conversations }: Call<unknown, unknown>) {
  return { id, conversation: conversations.at(parseRunId(id).conversation) }
}

function action<Body>(
  name: string,
  id: string,
  summary: string,
  body: z.ZodType<Body>,
  toAction: (body: Body, pinAnew: (version: string) => Promise<Pinned>) => Action | Promise<Action>,
): Route {
  return route({
    method: 'POST',
    path: `/v1/runs/{id}/${name}`,
    id,
    summary,
    permission: name === 'answers' || name === 'cancel' ? 'use' : 'operate',
    query: runQuery,
    body,
    responses: { 200: name === 'answers' ? z.union([shapes.run, shapes.runStatus]) : shapes.run },
    streams: true,
    async handle(call) {
      const { id, conversation } = target(call)
      const action = await toAction(call.body, (version) => call.conversations.pinAnew(id, version))
      return asRun(await conversation.act(id, action, call.idempotencyKey, deliveryOf(call)))
    },
  })
}

export const runRoutes = [
  route({
    method: 'POST',
    path: '/v1/runs',
    id: 'startRun',
    summary: 'Start a run',
    permission: 'use',
    query: runQuery,
    body: runRequest,
    responses: { 200: shapes.run, 202: shapes.run },
    streams: true,
    handle: async (call) =>
      asStarted(await call.conversations.start(call.body, call.idempotencyKey, deliveryOf(call)), call.query.wait),
  }),
  route({
    method: 'GET',
    path: '/v1/runs/{id}',
    id: 'getRun',
    summary: 'Read a run',
    permission: 'use',
    query: runQuery,
    responses: { 200: shapes.run },
    async handle(call) {
      const { id, conversation } = target(call)
      return asRun(await conversation.read(id, waitOf(call.query)))
    },
  }),
  route({
    method: 'GET',
    path: '/v1/runs/{id}/events',
    id: 'listEvents',
    summary: "Read or stream a run's events. A token gets only some, with fewer members",
    permission: 'use',
    query: z.object({ after: seq.optional(), cursor: seq.optional(), limit: shapes.pageSize(10_000, 1000) }),
    responses: { 200: shapes.page(event) },
    streams: true,
    async handle(call) {
      const { id, conversation } = target(call)
      const after = call.query.cursor ?? call.query.after ?? 0
      if (!wantsStream(call.request)) return conversation.events(id, after, call.query.limit)
      return asRun(await conversation.read(id, { after: lastEventId(call.request) ?? after }))
    },
  }),
  route({
    method: 'GET',
    path: '/v1/runs/{id}/state',
    id: 'getState',
    summary: "Read a run's state, now or as of an event",
    query: z.object({ at: shapes.numeric(z.int().min(1)).optional() }),
    responses: { 200: shapes.state },
    handle(call) {
      const { id, conversation } = target(call)
      return conversation.state(id, call.query.at)
    },
  }),
  action(
    'answers',
    'answerRequest',
    'Answer an open request',
    z.strictObject({ request_id: z.string(), value: json, answered_by: callerId.optional() }),
    (body) => ({
      type: 'answer',
      request: body.request_id,
      value: body.value,
      answeredBy: body.answered_by,
    }),
  ),
  action(
    'signals',
    'sendSignal',
    'Send a signal',
    z.strictObject({ name: callerId, data: json.optional() }),
    ({ name, data = null }) => ({
      type: 'signal',
      name,
      data,
    }),
  ),
  action('cancel', 'cancelRun', 'Cancel a run', z.strictObject({}), () => ({ type: 'cancel' })),
  action(
    'retry',
    'retryRun',
    'Continue a failed run from its failure',
    z.strictObject({
      version: version.optional(),
      resend_unknown: z
        .boolean()
        .optional()
        .describe('Resends every call that the failure cut off, though each may have had its effect'),
    }),
    async (body, pinAnew) => ({
      type: 'retry',
      resendUnknown: body.resend_unknown,
      pinned: body.version === undefined ? undefined : await pinAnew(body.version),
    }),
  ),
  action(
    'migrate',
    'migrateRun',
    'Move a waiting run to another version',
    z.strictObject({ version }),
    async (body, pinAnew) => ({
      type: 'migrate',
      pinned: await pinAnew(body.version),
    }),
  ),
  route({
    method: 'POST',
    path: '/v1/runs/{id}/fork',
    id: 'forkRun',
    summary: 'Start a new run from one of the events of this one',
    query: runQuery,
    body: z.strictObject({ at: z.int().min(1), state: z.record(z.string(), json).optional() }),
    responses: { 200: shapes.run, 202: shapes.run },
    streams: true,
    async handle(call) {
      const { id, conversation } = target(call)
      const { at, state = {} } = call.body
      return asStarted(await conversation.fork(id, at, state, call.idempotencyKey, deliveryOf(call)), call.query.wait)
    },
  }),
]
