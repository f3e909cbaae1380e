import * as z from 'zod'
import { OPENAI_PREFIX } from './openai/routes.ts'
import { titleOf } from './problem.ts'
import { ANY_TYPE, type Route } from './route.ts'
import * as shapes from './shapes.ts'

function describe(schema: z.ZodType, io: 'input' | 'output' = 'input') {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io, unrepresentable: 'any' })
  return described
}

function schemaOf(schema: z.ZodType) {
  const [name] = Object.entries(shapes.named).find(([, named]) => named === schema) ?? []
  return name ? { $ref: `#/components/schemas/${name}` } : describe(schema)
}

const TEXT = { schema: { type: 'string' } }
const BYTES = { schema: { type: 'string', format: 'binary' } }
const ETAG = { description: 'The version, in quotes. Send it as `If-Match`', ...TEXT }
const PROBLEM = {
  description: 'A problem',
  content: { 'application/problem+json': { schema: schemaOf(shapes.problemShape) } },
}
const asJson = (schema: z.ZodType) => ({ 'application/json': { schema: schemaOf(schema) } })
const OPENAI_ERROR = {
  description: "An error in OpenAI's format",
  content: asJson(
    z.object({
      error: z.object({ message: z.string(), type: z.string(), param: z.string().nullable(), code: z.string() }),
    }),
  ),
}

const isOpenAi = (path: string) => path.startsWith(OPENAI_PREFIX)
const needsKey = (path: string) => path.startsWith('/v1') || isOpenAi(path)
const tagOf = (path: string) => (needsKey(path) ? path.split('/')[isOpenAi(path) ? 1 : 2] : 'without a key')

function parametersOf({ path, method, query, streams, headers: read = [] }: Omit<Route, 'handle'>) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: 'path', required: true, ...TEXT }))
  const inQuery = Object.entries((query && describe(query, 'output').properties) ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    schema,
  }))
  const headers = [
    ...read,
    ...(method === 'POST' && needsKey(path) ? ['Idempotency-Key'] : []),
    ...(streams ? ['Last-Event-ID'] : []),
  ]
  return [...inPath, ...inQuery, ...headers.map((name) => ({ name, in: 'header', ...TEXT }))]
}

function bodyOf({ body, takesBytes }: Pick<Route, 'body' | 'takesBytes'>) {
  if (takesBytes) return { required: true, content: { [ANY_TYPE]: BYTES } }
  if (typeof body !== 'string') return body && { required: !body.safeParse({}).success, content: asJson(body) }
  const content = { 'application/yaml': TEXT, 'application/json': { schema: { type: 'object' } } }
  return { required: true, description: `A ${body}. Its JSON Schema is at /schemas/${body}.json`, content }
}

function operationOf(route: Omit<Route, 'handle'>) {
  const responses = Object.entries(route.responses).map(([status, shape]) => {
    const content = typeof shape === 'string' ? { [shape]: shape === ANY_TYPE ? BYTES : TEXT } : shape && asJson(shape)
    const stream = route.streams && status === '200' && { 'text/event-stream': TEXT }
    const headers = route.tagged && status === '200' ? { ETag: ETAG } : undefined
    return [status, { description: titleOf(status), headers, ...(content && { content: { ...content, ...stream } }) }]
  })
  return {
    operationId: route.id,
    summary: route.summary,
    description: route.permission === 'administer' ? 'Needs a key with `admin` access.' : undefined,
    tags: [tagOf(route.path)],
    security: needsKey(route.path) ? undefined : [],
    parameters: parametersOf(route),
    requestBody: bodyOf(route),
    responses: { ...Object.fromEntries(responses), default: isOpenAi(route.path) ? OPENAI_ERROR : PROBLEM },
  }
}

const OPEN_ROUTES: Omit<Route, 'handle'>[] = [
  {
    method: 'GET',
    path: '/health',
    id: 'getHealth',
    summary: 'Check that the Worker runs and its settings are valid',
    responses: { 200: z.object({ status: z.literal('ok') }) },
  },
  {
    method: 'GET',
    path: '/openapi.json',
    id: 'getOpenApi',
    summary: 'Read this document',
    responses: { 200: z.looseObject({}) },
  },
  {
    method: 'GET',
    path: '/schemas/{file}',
    id: 'getSchema',
    summary: 'Read the JSON Schema of a kind of definition, such as workflow.json',
    responses: { 200: z.looseObject({}) },
  },
  {
    method: 'POST',
    path: '/hooks/{tenant}/{trigger}',
    id: 'deliverWebhook',
    summary: 'Deliver a webhook, as JSON or a form. Only Slack is answered 200: with its challenge, the run or nothing',
    body: z.unknown(),
    responses: {
      200: ANY_TYPE,
      202: shapes.runListing.pick({ id: true, conversation_id: true, status: true }),
      204: null,
    },
  },
]

export function openApiDocument(routes: Route[]) {
  const byPath = Map.groupBy([...routes, ...OPEN_ROUTES], ({ path }) => path)
  const paths = [...byPath].map(([path, group]) => [
    path,
    Object.fromEntries(group.map((route) => [route.method.toLowerCase(), operationOf(route)])),
  ])
  return {
    openapi: '3.1.0',
    info: {
      title: 'Rondo',
      version: '1',
      description: 'A durable orchestrator for AI agents. The same keys open its MCP server at /mcp.',
    },
    security: [{ apiKey: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(Object.entries(shapes.named).map(([name, schema]) => [name, describe(schema)])),
    },
  }
}
