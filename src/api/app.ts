import { type Context, Hono } from 'hono'
import * as z from 'zod'
import { Failure, runError } from '../base/failure.ts'
import { canonical, type Json, own } from '../base/json.ts'
import type { IdempotencyKey } from '../conversation/idempotency.ts'
import { editorSchemas } from '../graph/editor-schema.ts'
import { validate } from '../graph/shape.ts'
import { orchestratorNamed } from '../intents/factory.ts'
import { checkModelSettings } from '../models/providers.ts'
import { readBytes } from '../platform/body.ts'
import type { Env } from '../platform/env.ts'
import { sha256 } from '../platform/hash.ts'
import { jsonResponse } from '../platform/large-json.ts'
import { authorize, keyScopeOf, type Permission, type Principal, triggerOf } from '../platform/principal.ts'
import { settingsOf } from '../platform/settings.ts'
import { authenticate, bearerOf, withTrace } from './auth.ts'
import { crossOrigin } from './cors.ts'
import { wantsStream } from './delivery.ts'
import { drain } from './drain.ts'
import type { ExtensionRoute } from './extension-route.ts'
import { decodeText, parseBody } from './input.ts'
import { OPENAI_PREFIX, openAiRoutes } from './openai/routes.ts'
import { errorOf, problem } from './problem.ts'
import type { McpServerLoader, Route, Services, ServicesOf } from './route.ts'
import { batchRoutes } from './routes/batches.ts'
import { callerRoutes } from './routes/caller.ts'
import { catalogRoutes } from './routes/catalog.ts'
import { chatRoutes } from './routes/chat.ts'
import { conversationRoutes } from './routes/conversations.ts'
import { fileRoutes } from './routes/files.ts'
import { intentRoutes } from './routes/intents.ts'
import { requestRoutes } from './routes/requests.ts'
import { runListRoutes } from './routes/run-list.ts'
import { runRoutes } from './routes/runs.ts'
import { usageRoutes } from './routes/usage.ts'
import { userRoutes } from './routes/users.ts'
import { uiChatRoutes } from './ui-chat/routes.ts'
import { receiveWebhook } from './webhooks.ts'

const routes = [
  ...runRoutes,
  ...runListRoutes,
  ...batchRoutes,
  ...usageRoutes,
  ...intentRoutes,
  ...conversationRoutes,
  ...chatRoutes,
  ...fileRoutes,
  ...uiChatRoutes,
  ...requestRoutes,
  ...userRoutes,
  ...callerRoutes,
  ...catalogRoutes,
  ...openAiRoutes,
]

const MAX_KEY_LENGTH = 256

/** Whether the answer may stay open for long, as a stream does. A `POST` that waits is bounded by the rate limit. */
const mayStream = ({ method, streams, responses }: Route, request: Request) =>
  (streams && wantsStream(request)) ||
  (method === 'GET' && new URL(request.url).searchParams.has('wait')) ||
  responses[200] === 'text/event-stream'

type App = { Bindings: Env }

function idempotencyKeyOf(c: Context<App>, principal: Principal, body: Json): IdempotencyKey | undefined {
  const key = c.req.header('idempotency-key')
  if (key === undefined || c.req.method !== 'POST') return undefined
  if (key === '' || key.length > MAX_KEY_LENGTH)
    throw new Failure('malformed_request', `an Idempotency-Key has 1 to ${MAX_KEY_LENGTH} characters`)
  return { key: sha256(`${keyScopeOf(principal)}/${key}`), fingerprint: sha256(`${c.req.path}\n${canonical(body)}`) }
}

/** A parameter for which the schema has a list gets all of its values, and any other its first. */
function queryOf(c: Context<App>, schema: z.ZodType) {
  const members: Record<string, z.ZodType> = schema instanceof z.ZodObject ? schema.shape : {}
  const isList = (member?: z.ZodType) => member instanceof z.ZodOptional && member.unwrap() instanceof z.ZodArray
  const given = Object.entries(c.req.queries())
  return Object.fromEntries(given.map(([name, values]) => [name, isList(own(members, name)) ? values : values?.[0]]))
}

/** The caller. Throws a `Failure` if it is not known, or lacks the permission. */
async function admit(c: Context<App>, permission: Permission = 'operate'): Promise<Principal> {
  const principal = await authenticate(c.req.raw, c.env)
  checkModelSettings(c.env)
  authorize(principal, permission)
  return principal
}

async function serveExtensionRoute(route: ExtensionRoute, c: Context<App>): Promise<Response> {
  const call = { request: c.req.raw, env: c.env, params: c.req.param() }
  const result = await (route.access === 'public'
    ? route.handle(call)
    : route.handle({ ...call, tenant: (await admit(c, route.access === 'admin' ? 'administer' : 'operate')).tenant }))
  return result instanceof Response ? result : jsonResponse(result)
}

async function serveRoute(route: Route, c: Context<App>, servicesOf: ServicesOf): Promise<Response> {
  const principal = await admit(c, route.permission)
  const respond = () => callRoute(route, c, servicesOf(c.env, principal))
  if (principal.kind !== 'token' || !mayStream(route, c.req.raw)) return respond()
  return (await import('./tokens.ts')).withStreamLease(c.env, principal, bearerOf(c.req.raw) ?? '', respond)
}

async function callRoute(route: Route, c: Context<App>, services: Services): Promise<Response> {
  const { env } = c
  const request = c.req.raw
  const query = route.query && validate(route.query, queryOf(c, route.query))
  const text = route.body ? decodeText(await readBytes(request, 'the request body')) : ''
  const sent = typeof route.body === 'object' ? parseBody(text) : null
  const body = typeof route.body === 'object' ? validate(route.body, sent) : undefined
  const result = await route.handle({
    ...services,
    request,
    env,
    params: c.req.param(),
    query,
    body,
    text,
    idempotencyKey: idempotencyKeyOf(c, services.principal, sent),
  })
  return result instanceof Response ? result : jsonResponse(result)
}

function onError(thrown: Error): Response {
  const error = errorOf(thrown)
  return problem(error, error.code === 'unavailable' ? { 'retry-after': '1' } : {})
}

export function createApp(
  servicesOf: ServicesOf,
  extensionRoutes: ExtensionRoute[],
  mcpServer?: McpServerLoader,
): Hono<App> {
  const app = new Hono<App>()
  app.use(async (c, next) => {
    await next()
    await drain(c.req.raw)
  })
  app.use(`${OPENAI_PREFIX}/*`, async (c, next) => {
    await next()
    if (c.res.headers.get('content-type') === 'application/problem+json')
      c.res = await (await import('./openai/errors.ts')).fromProblem(c.res, c.req.raw)
  })
  app.use('/v1/*', crossOrigin)
  app.get('/health', (c) => {
    orchestratorNamed(settingsOf(c.env).orchestrator)
    checkModelSettings(c.env)
    return c.json({ status: 'ok' })
  })
  app.get('/openapi.json', async () => Response.json((await import('./openapi.ts')).openApiDocument(routes)))
  app.get('/schemas/:file', (c) => {
    const schema = own<() => Json>(editorSchemas, c.req.param('file').replace(/\.json$/, ''))
    return schema ? Response.json(schema()) : c.notFound()
  })
  app.post('/hooks/:tenant/:trigger', (c) =>
    receiveWebhook(
      c.req.raw,
      c.req.param('trigger'),
      settingsOf(c.env),
      servicesOf(c.env, withTrace(triggerOf(c.req.param('tenant')), c.req.raw, c.env)),
    ),
  )
  app.all('/mcp', async (c) => {
    if (!mcpServer) throw new Failure('not_found', 'this Worker has no MCP server. Add rondo/mcp to its extensions')
    const principal = await admit(c)
    return (await mcpServer()).serveMcp(c.req.raw, servicesOf(c.env, principal), c.env)
  })

  const pattern = (path: string) => path.replace(/\{(\w+)\}/g, ':$1')
  for (const route of routes) app.on(route.method, pattern(route.path), (c) => serveRoute(route, c, servicesOf))
  for (const [path, group] of Map.groupBy(routes, ({ path }) => path)) {
    const allow = group.map(({ method }) => method).join(', ')
    app.all(pattern(path), (c) =>
      problem(runError('method_not_allowed', `${path} takes ${allow}, not ${c.req.method}`), { allow }),
    )
  }
  for (const route of extensionRoutes) app.on(route.method, pattern(route.path), (c) => serveExtensionRoute(route, c))
  app.notFound((c) =>
    problem(runError('not_found', `no route ${c.req.method} ${c.req.path.slice(0, 200)}. /openapi.json lists them`)),
  )
  app.onError(onError)
  return app
}
