import { afterEach, expect, it, vi } from 'vitest'
import { runEventsResponse } from '../../src/api/streams/run-events.ts'
import { END_OF_LINE, EventReader, startOfLine } from '../../src/conversation/event-lines.ts'

const events = [
  { seq: 9, type: 'run.started', data: { input: '1 run.failed é😀\n\n' } },
  { type: 'node.delta', data: { text: ' a\u2028b ', offset: 0 } },
  { seq: 10, type: 'run.completed', data: { output: null } },
]
const lines = events.map((event) => startOfLine(event) + JSON.stringify(event) + END_OF_LINE).join('')
const frames = [
  `id: 9\nevent: run.started\ndata: ${JSON.stringify(events[0])}\n\n`,
  `event: node.delta\ndata: ${JSON.stringify(events[1])}\n\n`,
  `id: 10\nevent: run.completed\ndata: ${JSON.stringify(events[2])}\n\n`,
]

/** Stands in for a conversation. Gives `text` in chunks of `size` bytes. */
function inChunks(text, size) {
  const bytes = new TextEncoder().encode(text)
  const seen = { sent: 0 }
  const stream = new ReadableStream({
    type: 'bytes',
    pull(controller) {
      controller.enqueue(bytes.slice(seen.sent, seen.sent + size))
      seen.sent += size
      if (seen.sent >= bytes.length) controller.close()
    },
  })
  return { runId: 'run_1', stream, seen }
}

afterEach(() => vi.useRealTimers())

it('gives the same frames and events wherever the bytes are cut', async () => {
  for (let size = 1; size <= lines.length; size++) {
    expect(await runEventsResponse(inChunks(lines, size)).text()).toBe(frames.join(''))
    const [reader, read] = [new EventReader(inChunks(lines, size)), []]
    for (let some = await reader.events(); some; some = await reader.events()) read.push(...some)
    expect(read).toEqual(events)
  }
})

it('reads no further ahead than its listener', async () => {
  const source = inChunks(lines.repeat(1_000), 100)
  await runEventsResponse(source).body.getReader().read()
  await new Promise((resolve) => setImmediate(resolve))
  expect(source.seen.sent).toBeLessThan(500)
})

it('sends heartbeats while idle but never inside an event, and passes a disconnect on', async () => {
  vi.useFakeTimers()
  let send: (text: string) => void
  const cancel = vi.fn()
  const stream = new ReadableStream({
    type: 'bytes',
    start(controller) {
      send = (text) => controller.enqueue(new TextEncoder().encode(text))
    },
    cancel,
  })
  const reader = runEventsResponse({ runId: 'run_1', stream }).body.getReader()
  async function receive(idleMs, sent) {
    const reading = reader.read()
    await vi.advanceTimersByTimeAsync(idleMs)
    if (sent) send(sent)
    return new TextDecoder().decode((await reading).value)
  }

  expect(await receive(0, END_OF_LINE)).toBe(':\n\n')
  expect(await receive(15_000)).toBe(':\n\n')
  expect(await receive(0, '1 run.started {"a"')).toBe('id: 1\nevent: run.started\ndata: {"a"')
  expect(await receive(60_000, ':1}\n')).toBe(':1}\n\n')
  await reader.cancel()
  expect(cancel).toHaveBeenCalledOnce()
  expect(vi.getTimerCount()).toBe(0)
})
