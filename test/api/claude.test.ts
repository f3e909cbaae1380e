import { createHash } from 'node:crypto'
import { afterAll, beforeEach, expect, it } from 'vitest'
import { startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'

// The newest Claude models bind each thinking block to everything before it, and refuse it once any of that has changed.

const withoutMarks = (key, value) => (key === 'cache_control' ? undefined : value)
const signatureFor = ({ system, tools }, messages) =>
  createHash('sha256')
    .update(JSON.stringify([system, tools, messages], withoutMarks))
    .digest('hex')
const thinkingIn = ({ content }) => content.filter(({ type }) => type === 'thinking')

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

/** Thinks, and then calls `look` or, once it has the result, answers. */
function claude({ body }) {
  const { messages, tools } = body
  const isStale = (message, at) =>
    thinkingIn(message).some(({ signature }) => signature !== signatureFor(body, messages.slice(0, at)))
  if (messages.some(isStale))
    return reply(400, {
      type: 'error',
      error: { type: 'invalid_request_error', message: 'The block is bound to a different conversation' },
    })
  const calls = tools && messages.at(-1).content[0].type !== 'tool_result'
  const events = [
    { type: 'message_start', message: { id: 'm', usage: { input_tokens: 9 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'thinking_delta', thinking: 'Hmm.' } },
    {
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'signature_delta', signature: signatureFor(body, messages) },
    },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'content_block_start',
      index: 1,
      content_block: calls
        ? { type: 'tool_use', id: `t${messages.length}`, name: 'look', input: {} }
        : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 1,
      delta: calls ? { type: 'input_json_delta', partial_json: '{}' } : { type: 'text_delta', text: 'Done.' },
    },
    { type: 'content_block_stop', index: 1 },
    { type: 'message_delta', delta: { stop_reason: calls ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 9 } },
    { type: 'message_stop' },
  ]
  return reply(200, events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''), {
    'content-type': 'text/event-stream',
  })
}

const service = await startService({
  '/v1/messages': claude,
  '/look': () => [{ type: 'image', mimeType: 'image/png', data: PIXEL }],
})
const rondo = await startRondo({
  vars: { MODEL: 'anthropic:claude-sonnet-5-5', ANTHROPIC_BASE_URL: service.url, ANTHROPIC_API_KEY: 'key' },
})
afterAll(() => Promise.all([rondo.stop(), service.stop()]))
beforeEach(() => void service.calls.splice(0))

await rondo.publish('protocols', { name: 'look', http: { url: `${service.url}/look`, method: 'GET' } })
for (const name of ['one', 'other'])
  await rondo.publish('roles', { name, instructions: `Be the ${name}.`, tools: ['look'] })

const requests = () => service.callsTo('/v1/messages').map(({ body }) => body)
const blocksSent = () => requests().map(({ messages }) => messages.flatMap(thinkingIn).length)
async function say(chat, text, keys = {}) {
  const { body } = await rondo.post(`/v1/conversations/${chat}/messages?wait=30`, { text, role: 'one', ...keys })
  expect(body.error).toBeNull()
}

it('gets all its thinking back while the history only grows, across a restart too, and none after a change of role', async () => {
  await say('roles', 'First')
  await rondo.restart()
  await say('roles', 'Second')
  await say('roles', 'Third', { role: 'other' })
  expect(blocksSent()).toEqual([0, 1, 2, 3, 0, 1])
})

it("does not get the thinking that followed an earlier turn's notes", async () => {
  await say('earlier', 'I like green tea', { user_id: 'asha' })
  service.calls.length = 0
  await say('notes', 'Hello', { user_id: 'asha' })
  await say('notes', 'Which tea?', { user_id: 'asha' })
  await say('notes', 'Thanks', { user_id: 'asha' })
  expect(JSON.stringify(requests()[2].messages.at(-1))).toContain('green tea')
  expect(blocksSent()).toEqual([0, 1, 2, 3, 2, 3])
})

it("gets a tool's image as an image, and not as text", async () => {
  await say('image', 'Look')
  expect(requests()[1].messages.at(-1).content[0].content).toEqual([
    { type: 'text', text: expect.not.stringContaining(PIXEL) },
    { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } },
  ])
})

it.each([
  ['an image', '"image"', 'image dimensions exceed max allowed size: 8000 pixels'],
  ['a signature', '"signature"', 'Invalid `signature` in `thinking` block'],
])('goes on in a chat whose history has %s that it refuses', async (chat, marker, message) => {
  const refusal = reply(400, { type: 'error', error: { type: 'invalid_request_error', message } })
  service.on('/v1/messages', (call) => (call.raw.includes(marker) ? refusal : claude(call)))
  for (const text of ['First', 'Second']) await say(chat, text)
  expect(JSON.stringify(requests().at(-1))).not.toContain(marker)
})
