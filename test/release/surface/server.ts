import { Client as McpClient, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import type { Untyped } from '../../support/client.ts'
import type { Rondo } from '../../support/server.ts'
import { keysOf } from './schema-keys.ts'

/** Names that a user's program may rely on, grouped by what they belong to. */
export type Surface = Record<string, string[]>

const KINDS = ['workflow', 'protocol', 'role', 'trigger']
const CALLBACKS = 'search select init confirm status track update cancel rating support subscribe'.split(' ')

/** What a running server says of itself. */
export async function serverSurface(rondo: Rondo): Promise<Surface> {
  const surface = { ...(await documentedRoutes(rondo)), ...(await mcpTools(rondo)) }
  surface['other routes'] = await otherRoutes(rondo)
  for (const kind of KINDS) {
    surface[`${kind} keys`] = keysOf((await rondo.get(`/schemas/${kind}.json`)).body, { byType: true })
    for (const { name } of (await rondo.get(`/v1/${kind}s`)).body.items) {
      const { input } = (await rondo.get(`/v1/${kind}s/${name}`)).body.definition
      surface[`bundled ${kind} ${name}`] = keysOf(input)
    }
  }
  return surface
}

async function documentedRoutes(rondo: Rondo): Promise<Surface> {
  const document = (await rondo.get('/openapi.json')).body
  const keysIn = (label: string, { content = {} } = {}) =>
    Object.entries<Untyped>(content).flatMap(([type, { schema }]) => [
      `${label} ${type}`,
      ...keysOf(schema, { document }).map((key) => `${label} ${key}`),
    ])
  const surface: Surface = {}
  for (const [path, methods] of Object.entries<Untyped>(document.paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries<Untyped>(methods)) {
      const successes = Object.entries<Untyped>(responses).filter(([status]) => status.startsWith('2'))
      surface[`${method.toUpperCase()} ${path}`] = [
        ...parameters.map((parameter) => `${parameter.in} ${parameter.name}`),
        ...keysIn('body', requestBody),
        ...successes.flatMap(([status, response]) => [`status ${status}`, ...keysIn('answer', response)]),
      ]
    }
  }
  return surface
}

/** These are asked for with no body. Any refusal but "no such route" shows that the route is there. */
async function otherRoutes(rondo: Rondo): Promise<string[]> {
  const routes = [
    'GET /health',
    'GET /openapi.json',
    'POST /mcp',
    'POST /hooks/local/name',
    ...KINDS.map((kind) => `GET /schemas/${kind}.json`),
    ...CALLBACKS.map((action) => `POST /beckn/on_${action}`),
  ]
  const found = []
  for (const route of routes) {
    const [method, path] = route.split(' ')
    const { body } = await rondo.request(method, path)
    if (!['not_found', 'method_not_allowed'].includes(body.code)) found.push(route)
  }
  return found
}

async function mcpTools(rondo: Rondo): Promise<Surface> {
  const client = new McpClient({ name: 'test', version: '1' })
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', rondo.url)))
  const { tools } = await client.listTools().finally(() => client.close())
  return Object.fromEntries(tools.map(({ name, inputSchema }) => [`MCP tool ${name}`, keysOf(inputSchema)]))
}
