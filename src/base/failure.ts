import type { Json } from './json.ts'

/** An expected failure, as workflows and callers see it. */
export type RunError = {
  code: string
  message: string
  node: string | null
  attempt: number | null
  retryable: boolean
  details: Json
}

/** Carries an expected failure up the stack. Anything else that is thrown is a bug. */
export class Failure extends Error {
  readonly error: RunError

  constructor(code: string, message: string, options: { retryable?: boolean; details?: Json } = {}) {
    super(message)
    this.error = runError(code, message, options)
  }
}

/** Refuses a request for one fault, at `path` in what was sent. */
export const invalidRequest = (path: string, message: string): Failure =>
  new Failure('invalid_request', `${path}: ${message}`, { details: { errors: [{ path, message }] } })

export function runError(
  code: string,
  message: string,
  { retryable = false, details = null }: { retryable?: boolean; details?: Json } = {},
): RunError {
  return { code, message, node: null, attempt: null, retryable, details }
}

export const messageOf = (thrown: unknown): string => (thrown instanceof Error ? thrown.message : String(thrown))
