import { Failure, type RunError } from '../../src/base/failure.ts'
import type { CallContext } from '../../src/protocols/handler.ts'

export function callContext(signal = new AbortController().signal): CallContext & { streamed: string[] } {
  const streamed: string[] = []
  const unavailable = () => {
    throw new Error('Bundled handlers need neither secrets nor the network')
  }
  return {
    signal,
    idempotencyKey: 'key',
    streamed,
    stream: (text) => void streamed.push(text),
    secret: unavailable,
    fetch: unavailable,
    redact: (text) => text,
    memories: [],
  }
}

/** The typed error that a call ends with. */
export async function failureOf(call: () => unknown): Promise<RunError> {
  try {
    await call()
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown.error
    throw thrown
  }
  throw new Error('The call did not fail')
}
