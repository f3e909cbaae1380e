import {
  type CallToolResult,
  createMcpHandler,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from '@modelcontextprotocol/server'
import { quote } from '../../base/issue.ts'
import type { Json, JsonObject } from '../../base/json.ts'
import { withBareDigits } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { readBytes } from '../../platform/body.ts'
import type { Env } from '../../platform/env.ts'
import { decodeText, parseBody } from '../input.ts'
import { errorOf } from '../problem.ts'
import type { Services } from '../route.ts'
import { fixedTools } from './fixed-tools.ts'
import type { Progress } from './progress.ts'
import type { Outcome } from './tool.ts'
import { workflowTool, workflowTools } from './workflow-tools.ts'

const INSTRUCTIONS =
  'Rondo runs workflows durably. send_intent carries a transaction, such as a booking, from search to order. Each other ' +
  'workflow is a tool that returns its run; if that has not ended, follow it with get_run, answer_request or cancel_run.'

const resultOf = ({ value, isError }: Outcome): CallToolResult => ({
  content: [{ type: 'text', text: stringifyJson(value) }],
  structuredContent: withBareDigits(value as JsonObject),
  ...(isError && { isError }),
})

// The low-level server, since a tenant's tools are looked up when asked for, and Rondo checks their input itself.
function createServer(services: Services, env: Env): Server {
  const server = new Server(
    { name: 'rondo', version: '1' },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  )
  server.setRequestHandler('tools/list', async () => ({
    tools: [...fixedTools, ...(await workflowTools(services.catalog))].map(({ listing }) => listing),
  }))
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const tool =
      fixedTools.find(({ listing }) => listing.name === params.name) ??
      (await workflowTool(services.catalog, params.name))
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `no tool ${quote(params.name)}`)
    const progressToken = mcpReq._meta?.progressToken
    const progress: Progress | undefined =
      progressToken === undefined
        ? undefined
        : (update) => mcpReq.notify({ method: 'notifications/progress', params: { progressToken, ...update } })
    try {
      return resultOf(await tool.call((params.arguments ?? {}) as Json, { ...services, env, progress }))
    } catch (thrown) {
      return resultOf({ value: { error: errorOf(thrown) }, isError: true })
    }
  })
  return server
}

/** Serves one request of an authenticated caller. There are no MCP sessions: runs hold all the state. */
export async function serveMcp(request: Request, services: Services, env: Env): Promise<Response> {
  const parsedBody =
    request.method === 'POST' ? parseBody(decodeText(await readBytes(request, 'the request body'))) : undefined
  return createMcpHandler(() => createServer(services, env)).fetch(request, { parsedBody })
}
