import type { DurableObject } from 'cloudflare:workers'
import { type ExtensionRoute, faultOfRoute } from './api/extension-route.ts'
import type { McpServerLoader } from './api/route.ts'
import { quote } from './base/issue.ts'
import { requireValid, type Sources } from './catalog/definition-set.ts'
import type { ErasedTransaction } from './conversation/hooks.ts'
import type { CodeProtocol } from './define.ts'
import type { OrchestratorContext } from './intents/custom/interface.ts'
import type { SentenceReaderLoader } from './intents/mapper/readers.ts'
import type { HandlerLoader } from './protocols/handler.ts'
import type { McpClientLoader } from './protocols/perform.ts'

/** Definitions that every tenant has. Each is YAML or JSON text, or parsed. */
export interface Definitions {
  workflows?: (string | object)[]
  roles?: (string | object)[]
  /** Protocols that are code, made with `defineProtocol`. */
  protocols?: CodeProtocol[]
  /** Manifests of protocols. One with a `code` key names one of the `handlers`. */
  manifests?: (string | object)[]
}

type DurableObjectClass = new (ctx: DurableObjectState, env: never) => DurableObject<unknown>

/** A part of a Worker, for `createRondo({ extensions })`. */
export interface Extension extends Definitions {
  /** Unique within a Worker. Errors use it. */
  name: string
  /** The code behind `manifests`, by the name in their `code` key. */
  handlers?: Record<string, HandlerLoader>
  routes?: ExtensionRoute[]
  /** For `rondo/mcp` alone. MCP is a part of Rondo that a Worker may leave out, since its libraries are large. */
  mcp?: { client: McpClientLoader; server: McpServerLoader }
  sentenceReaders?: SentenceReaderLoader[]
  /** Durable Object classes. `createRondo` returns them under these names, for the Worker to export. */
  objects?: Record<string, DurableObjectClass>
  /** Signals that only `signalRun` can send to a workflow with `early_intents: refuse`. No caller can. */
  reservedSignals?: string[]
  /** Gives more members for the context of a custom orchestrator. Called once for each intent. */
  orchestratorContext?(context: OrchestratorContext): object
  /** Removes what the extension stores for a transaction. If it throws it is called again, so it must be idempotent. */
  eraseTransaction?(erased: ErasedTransaction): Promise<unknown>
}

/** Has the type checker look at an extension, and keeps the types of its objects and of its orchestrator context. */
export const defineExtension = <Given extends Extension>(extension: Given): Given => extension

export function sourcesOf({ workflows = [], roles = [], protocols = [], manifests = [] }: Definitions): Sources {
  const ofCode = protocols.map(({ load: _, ...manifest }) => ({ ...manifest, code: manifest.name }))
  return { workflows: [...workflows], roles: [...roles], protocols: [...manifests, ...ofCode], triggers: [] }
}

export const handlersOf = ({ protocols = [], handlers }: Omit<Extension, 'name'>): Record<string, HandlerLoader> => ({
  ...handlers,
  ...Object.fromEntries(protocols.map(({ name, load }) => [name, load])),
})

/**
 * Throws if an extension has a broken definition or route, or claims what another has. `exports` are the names that
 * `createRondo` returns by itself. What a definition refers to is not checked, since that may be published later.
 */
export function checkExtensions(extensions: readonly Extension[], exports: string[]): void {
  const owners = new Map(exports.map((name) => [`the object ${quote(name)}`, 'Rondo itself']))
  const names = new Set<string>()
  for (const [index, extension] of extensions.entries()) {
    if (typeof extension !== 'object' || typeof extension?.name !== 'string' || extension.name === '')
      throw new Error(`extensions[${index}], given to createRondo, must be an object with a name`)
    const { name, routes = [], objects = {} } = extension
    const owner = `the extension ${quote(name)}`
    if (names.has(name)) throw new Error(`${owner} is given to createRondo twice`)
    names.add(name)
    requireValid(sourcesOf(extension), `createRondo by ${owner}`)
    const fault = routes.map(faultOfRoute).find(Boolean)
    if (fault) throw new Error(`in ${owner}, ${fault}`)
    const claims = [
      ...routes.map(({ method, path }) => `the route ${method} ${path.replace(/\{\w+\}/g, '{}')}`),
      ...Object.keys(objects).map((object) => `the object ${quote(object)}`),
    ]
    for (const claim of claims) {
      if (owners.has(claim)) throw new Error(`${owner} brings ${claim}, which ${owners.get(claim)} already has`)
      owners.set(claim, owner)
    }
  }
}
