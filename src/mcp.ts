import type { Extension } from './seam.ts'

/** Serves the Worker's workflows and intents as MCP tools at `/mcp`. Calling other MCP servers is in the core. */
export const mcp: Omit<Extension, 'objects' | 'orchestratorContext'> = {
  name: 'mcp',
  mcpServer: () => import('./api/mcp/server.ts'),
}
