const MAX_BYTES = 64 * 1024 * 1024
const MAX_PAUSE_MS = 3_000

/**
 * Reads and discards the rest of a request's body. Answering first would close the connection while the client is still
 * sending, and it would report a broken pipe instead of the error response.
 */
export async function drain({ body, headers }: Request): Promise<void> {
  if (!body || body.locked || Number(headers.get('content-length')) > MAX_BYTES) return
  const reader = body.getReader()
  for (let bytes = 0; bytes <= MAX_BYTES; ) {
    const stalled = Promise.withResolvers<undefined>()
    const timer = setTimeout(stalled.resolve, MAX_PAUSE_MS)
    const chunk = await Promise.race([reader.read().catch(() => undefined), stalled.promise])
    clearTimeout(timer)
    if (!chunk || chunk.done) return
    bytes += chunk.value.length
  }
}
