import { expect, it } from 'vitest'
import { bytesFor, chooseCut, clip, fitRequest, joinClipped } from '../../src/agent/history.ts'
import { sizeOf } from '../../src/base/size.ts'
import type { Message } from '../../src/engine/dialogue.ts'
import { textOf, toolMessage, userMessage } from '../../src/engine/parts.ts'

const TEXTS = [
  'a'.repeat(9000),
  '語'.repeat(1000) + 'a'.repeat(8000),
  '\u0001'.repeat(200),
  '😀'.repeat(3000),
  '"\n'.repeat(3000),
]

it.each([60, 101, 700, 5000])('clips any script to %i bytes', (maxBytes) => {
  for (const text of TEXTS) {
    expect(sizeOf(clip(text, maxBytes))).toBeLessThanOrEqual(maxBytes)
    expect(clip(text, maxBytes).isWellFormed()).toBe(true)
  }
  expect(sizeOf(joinClipped(TEXTS, maxBytes))).toBeLessThanOrEqual(maxBytes)
  expect(clip('short', maxBytes)).toBe('short')
})

const exchange = (text: string): Message[] => [
  { role: 'assistant', parts: [{ type: 'tool_call', id: 'a', name: 'echo', input: { text } }] },
  toolMessage({ type: 'tool_result', tool_call_id: 'a', name: 'echo', result: { text } }),
]

it('never cuts before a tool result, and leaves the last exchange', () => {
  for (let length = 0; length < 3000; length += 37) {
    const messages = [1, 2, 3].flatMap(() => exchange('x'.repeat(length)))
    expect([0, 2, 4]).toContain(chooseCut(messages, 100, 1000))
  }
})

it('shortens a last exchange that is too long, and leaves the task whole', () => {
  const task = userMessage('x'.repeat(2000))
  const { messages } = fitRequest({ messages: [task, ...exchange(textOf(task))] }, 1000)
  expect(sizeOf(messages)).toBeLessThan(bytesFor(1000))
  expect(messages).toMatchObject([task, { parts: [{ id: 'a' }] }, { parts: [{ tool_call_id: 'a' }] }])
})
