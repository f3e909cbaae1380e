import type { Json } from '../base/json.ts'
import type { FileInfo, Memory } from '../engine/dialogue.ts'
import type { Identity } from '../engine/records.ts'
import type { Env } from '../platform/env.ts'
import type { FileBytes, FileLabel } from './files.ts'

export interface CallContext {
  /** The Worker's bindings and settings, with every tenant's secrets and keys. Read a secret with `secret` instead. */
  env: Env
  tenant: string
  run: Identity
  /** Aborted when the call times out or its node is cancelled. */
  signal: AbortSignal
  /** The same whenever the same call is sent again. */
  idempotencyKey: string
  /** The input with a bigint for each integer that a double would round. The handler's own argument has doubles. */
  exactInput(): Json
  /** What the manifest's `memory.read` recalled. */
  memories: Memory[]
  /** Sends partial output to the run's listeners. */
  stream(text: string): void
  /** Reads one of the tenant's secrets, which is then redacted from all that the call gives back. */
  secret(name: string): string
  /** Masks the secrets read so far. For text that is about to be cut short or logged. */
  redact(text: string): string
  /** `fetch`, confined to `ALLOWED_HOSTS` and tied to `signal`. */
  fetch(url: string, init?: RequestInit): Promise<Response>
  /** Stores up to 20 MiB as a file of the run's conversation. */
  saveFile(bytes: FileBytes, label?: FileLabel): Promise<FileInfo>
}

/** The body of a `code` protocol. Its input has passed the manifest's schema. Throw a `Failure` for a typed error. */
export type Handler<Input = never> = (input: Input, context: CallContext) => Json | Promise<Json>

/** Loads a handler on first use, so that its imports cost nothing at start-up. */
export type HandlerLoader = () => Promise<{ default: Handler }>
