import * as z from 'zod'
import { Failure } from '../../base/failure.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { validate } from '../../graph/shape.ts'
import type { UserMemories } from '../../memory/user-memory.ts'
import { streamOf } from '../../platform/large-json.ts'
import { tenantPart, userPart } from '../../platform/rpc.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { accountOf } from '../../users/account.ts'
import { grantSchema } from '../../users/grant.ts'
import { type Call, noContent, route } from '../route.ts'
import * as shapes from '../shapes.ts'
import { identified } from './conversations.ts'

type AnyCall = Call<unknown, unknown>

const PATIENCE_MS = 20_000
// Longer than a conversation takes to tell the tenant that it exists.
const LIST_LAG_MS = 500

const userIn = ({ params }: AnyCall) => validate(identified, params).id
const usersOf = ({ env, principal }: AnyCall) =>
  tenantPart<TenantParts['users']>(env, principal, 'users', {
    isListComplete: true,
    holding: true,
    erase: true,
    isErasing: true,
  })
const memoriesOf = (call: AnyCall) =>
  userPart<UserMemories>(call.env, call.principal, userIn(call), { page: true, erase: true })

/** Whether `check` came true in time. The pauses grow, since Cloudflare limits a request's calls to objects. */
async function comesTrue(check: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + PATIENCE_MS
  for (let pauseMs = LIST_LAG_MS; Date.now() < deadline; pauseMs *= 1.2) {
    await scheduler.wait(pauseMs)
    if (await check()) return true
  }
  return false
}

/** The export as JSON, one conversation at a time. */
async function* exportOf(call: AnyCall): AsyncGenerator<string | Uint8Array> {
  const user = userIn(call)
  yield `{"user_id":${stringifyJson(user)},"memories":[`
  for (let after: number | null = 0; after !== null; ) {
    const { items, next } = await memoriesOf(call).page(after)
    if (items.length > 0) yield `${after > 0 ? ',' : ''}${stringifyJson(items).slice(1, -1)}`
    after = next
  }
  yield '],"conversations":['
  let separator = ''
  for (
    let ids = await usersOf(call).holding(user, '');
    ids.length > 0;
    ids = await usersOf(call).holding(user, ids.at(-1) ?? '')
  ) {
    for (const id of ids) {
      const exported = await call.conversations.at(id).exportUser(user)
      if (!exported) continue
      yield separator
      yield* exported.stream
      separator = ','
    }
  }
  yield ']}'
}

export const userRoutes = [
  route({
    method: 'POST',
    path: '/v1/tokens',
    id: 'createToken',
    summary: 'Make a token with which one end user can call from a browser',
    body: grantSchema,
    responses: { 200: shapes.token },
    handle: ({ env, principal, body }) => accountOf(env, principal, body.user_id).mint(body),
  }),
  route({
    method: 'DELETE',
    path: '/v1/users/{id}/tokens',
    id: 'revokeTokens',
    summary: "Revoke all of a user's tokens",
    responses: { 204: null },
    handle: (call) => accountOf(call.env, call.principal, userIn(call)).revoke().then(noContent),
  }),
  route({
    method: 'DELETE',
    path: '/v1/users/{id}/memory',
    id: 'eraseUserMemory',
    summary: 'Erase all that is remembered of a user',
    responses: { 204: null },
    handle: (call) => memoriesOf(call).erase().then(noContent),
  }),
  route({
    method: 'GET',
    path: '/v1/users/{id}/export',
    id: 'exportUser',
    summary: 'Read all that is held about a user',
    responses: {
      200: z.object({ user_id: z.string(), memories: z.array(shapes.map), conversations: z.array(shapes.map) }),
    },
    async handle(call) {
      userIn(call)
      if (!(await comesTrue(() => usersOf(call).isListComplete())))
        throw new Failure('unavailable', 'the conversations of an earlier release are still being listed. Try again')
      return new Response(streamOf(exportOf(call)), { headers: { 'content-type': 'application/json' } })
    },
  }),
  route({
    method: 'DELETE',
    path: '/v1/users/{id}',
    id: 'eraseUser',
    summary: 'Erase all that is held about a user, and revoke their tokens. After a 202 the erasure goes on by itself',
    responses: { 202: null, 204: null },
    async handle(call) {
      const user = userIn(call)
      await usersOf(call).erase(user)
      const isDone = await comesTrue(async () => !(await usersOf(call).isErasing(user)))
      return new Response(null, { status: isDone ? 204 : 202 })
    },
  }),
]
