import assert from 'node:assert/strict'
import { DefaultChatTransport, type UIMessage } from 'ai'
import { prose } from './model.ts'
import { timed, type World } from './scenario.ts'
import type { Engine } from './systems/rondo.ts'

/** Sends one message of a chat, and yields the pieces of the answer. Throws unless the turn completes. */
export type Speaker = (text: string) => AsyncIterable<string>

/** A server with a key, which sends only the new message. */
export function byKey({ api }: Pick<Engine, 'api'>): Speaker {
  const path = `/v1/conversations/${crypto.randomUUID()}/messages`
  return async function* (text) {
    let last: string | undefined
    for await (const { event, data } of (await api.stream(path, { body: { text } })).events) {
      last = event
      if (event === 'node.delta') yield data.data.text
    }
    assert.equal(last, 'run.completed')
  }
}

/** A new user's page, with a token and the transport of `useChat`. That sends the whole history, unless `sendsOne`. */
export async function byPage({ api }: Pick<Engine, 'api'>, sendsOne = false): Promise<Speaker> {
  const chatId = crypto.randomUUID()
  const grant = { user_id: chatId, roles: ['assistant'], rate_limit: { calls: 1_000, per: '1m' } }
  const { token } = (await api.post('/v1/tokens', grant)).body
  const transport = new DefaultChatTransport({
    api: `${api.url}/v1/chat`,
    headers: { authorization: `Bearer ${token}` },
    prepareSendMessagesRequest: sendsOne
      ? ({ id, trigger, messages }) => ({ body: { id, trigger, messages: messages.slice(-1) } })
      : undefined,
  })
  const messages: UIMessage[] = []
  return async function* (text) {
    messages.push({ id: crypto.randomUUID(), role: 'user', parts: [{ type: 'text', text }] })
    const options = { chatId, messages, messageId: undefined, abortSignal: undefined }
    let [id, answer, metadata]: [string, string, unknown] = ['', '', undefined]
    for await (const chunk of await transport.sendMessages({ ...options, trigger: 'submit-message' })) {
      if (chunk.type === 'start') id = chunk.messageId ?? ''
      if ('messageMetadata' in chunk) metadata = chunk.messageMetadata
      if (chunk.type !== 'text-delta') continue
      answer += chunk.delta
      yield chunk.delta
    }
    assert.deepEqual(metadata, { status: 'completed' })
    const parts: UIMessage['parts'] = [{ type: 'step-start' }, { type: 'text', text: answer, state: 'done' }]
    messages.push({ id, metadata, role: 'assistant', parts })
  }
}

/** Times `count` turns. Each is followed by a request straight to the model, whose time is taken off. */
export async function chat(say: Speaker, count: number, { model }: Pick<World, 'model'>) {
  const [turnMs, addedMs]: number[][] = [[], []]
  while (turnMs.length < count) {
    const [text, from] = [prose(), performance.now()]
    let [tokenMs, answer] = [0, '']
    for await (const piece of say(text)) {
      tokenMs ||= performance.now() - from
      answer += piece
    }
    turnMs.push(performance.now() - from)
    assert.equal(answer.length, text.length)
    const ask = { method: 'POST', body: JSON.stringify({ text }) }
    const direct = await timed(async () => (await fetch(model.vars.OPENAI_BASE_URL, ask)).text())
    addedMs.push(tokenMs - direct.ms)
  }
  return { turnMs, addedMs }
}
