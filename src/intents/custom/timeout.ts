import { Failure } from '../../base/failure.ts'

/** Rejects when the time is up, whether or not `work` heeds its signal. */
export async function withTimeout<T>(timeoutMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController()
  const expiry = Promise.withResolvers<never>()
  const timer = setTimeout(() => {
    const failure = new Failure(
      'orchestrator_timeout',
      `the orchestrator did not answer within ${timeoutMs} ms. What it had begun may have taken effect`,
    )
    // Before the abort, so that whatever the abort makes `work` throw loses the race.
    expiry.reject(failure)
    controller.abort(failure)
  }, timeoutMs)
  try {
    return await Promise.race([expiry.promise, work(controller.signal)])
  } finally {
    clearTimeout(timer)
  }
}
