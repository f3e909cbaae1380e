import type { Extension } from './seam.ts'

/** Calls the tools of other MCP servers, and serves the Worker's workflows and intents as MCP tools at `/mcp`. */
export const mcp: Omit<Extension, 'objects' | 'orchestratorContext'> = {
  name: 'mcp',
  mcp: { client: () => import('./protocols/mcp.ts'), server: () => import('./api/mcp/server.ts') },
}
