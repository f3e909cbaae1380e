import type { RunError } from '../base/failure.ts'

/** Which object a call is for. An object learns its own name this way. */
export type Address = { tenant: string; conversation?: string }

export type Streamed = { stream: ReadableStream<Uint8Array> }

export type Envelope = { text: string | ReadableStream<Uint8Array> } | { streamed: Streamed } | { error: RunError }

export interface Host {
  invoke(address: Address, method: string, args: unknown[]): Promise<Envelope>
}

/** The bindings of `wrangler.toml`, and the variables and secrets that `settings.ts` reads. */
export interface Env {
  DEFINITIONS: KVNamespace
  CONVERSATIONS: { getByName(name: string): Host }
  TENANTS: { getByName(name: string): Host }
  USER_MEMORIES: { getByName(name: string): Host }
  PROVIDER_HEALTH: DurableObjectNamespace
  AI?: Ai
  [setting: string]: unknown
}
