import type { RunError } from '../base/failure.ts'
import type { Principal } from './principal.ts'

/**
 * Which object a call is for, and who it acts for. An object learns its own name this way. A call has no `principal`
 * if it is to an extension's object or, during a deploy, from an older Worker that has already checked its caller.
 * `user` is the end user that a key says it acts for.
 */
export type Address = { tenant: string; conversation?: string; principal?: Principal; user?: string }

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
