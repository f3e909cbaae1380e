const HEARTBEAT_MS = 15_000
const encoder = new TextEncoder()

export const END_OF_FRAME = '\n\n'
/** A frame that clients ignore. It keeps proxies from closing an idle connection. */
export const HEARTBEAT = `:${END_OF_FRAME}`

/** What one wire format makes of a run's events. */
export interface FrameSource {
  /** The next text to send, which may end in the middle of a frame. Undefined ends the response. */
  next(): Promise<string | undefined>
  /** Called when the listener disconnects. */
  cancel(): Promise<void>
}

/** A response of server-sent events. It asks `source` for more only when the connection has room. */
export function sseResponse(source: FrameSource, headers: Record<string, string>): Response {
  let isBetweenFrames = true
  let isCancelled = false
  let heartbeat: ReturnType<typeof setInterval> | undefined

  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      heartbeat = setInterval(() => {
        if (isBetweenFrames && (controller.desiredSize ?? 0) > 0) controller.enqueue(encoder.encode(HEARTBEAT))
      }, HEARTBEAT_MS)
      try {
        let text = await source.next()
        while (text === '') text = await source.next()
        if (isCancelled) return
        if (text === undefined) return controller.close()
        isBetweenFrames = text.endsWith(END_OF_FRAME)
        controller.enqueue(encoder.encode(text))
      } finally {
        clearInterval(heartbeat)
      }
    },
    cancel() {
      isCancelled = true
      clearInterval(heartbeat)
      return source.cancel()
    },
  })
  return new Response(body, {
    headers: {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'content-encoding': 'identity',
      ...headers,
    },
  })
}
