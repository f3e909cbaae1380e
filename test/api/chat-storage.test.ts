import { randomBytes } from 'node:crypto'
import { inflateRawSync } from 'node:zlib'
import { afterAll, expect, it } from 'vitest'
import { DICTIONARY } from '../../src/conversation/storage/dictionary.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { readStorage } from '../support/storage.ts'

// A turn's journal quotes its messages, the summary and what it recalled. These hold it to reading the same regardless.

const model = await startScriptedModel()
const rondo = await startRondo({ vars: { ...model.vars, MODEL_CONTEXT_TOKENS: '1500' } })
afterAll(() => Promise.all([rondo.stop(), model.stop()]))

const long = (label: string) => `${label} tea 😀 ${randomBytes(300).toString('hex')}`
const summaries: string[] = []
const answers: string[] = []
model.otherwise(({ messages }) => {
  const texts = messages[0].content.startsWith('Summarise') ? summaries : answers
  texts.push(long('said').slice(0, 400))
  return texts.slice(-1)
})

async function say(chat: string, user_id?: string) {
  const text = long('asked')
  const { body } = await rondo.post(`/v1/conversations/${chat}/messages?wait=30`, { text, user_id })
  return { id: body.id, text, answer: answers.at(-1) }
}

async function talk(chat: string, users: (string | undefined)[]) {
  const turns = []
  for (const user of users) turns.push(await say(chat, user))
  return turns
}

const regenerate = (id: string, run: string, user_id?: string) =>
  rondo.post('/v1/chat', {
    id,
    user_id,
    trigger: 'regenerate-message',
    messages: [{ id: `rondo:${run}`, role: 'user', parts: [] }],
  })

async function pastOf({ id }: { id: string }) {
  const events = await rondo.events(id)
  const states = await Promise.all(events.map(({ seq }) => rondo.get(`/v1/runs/${id}/state?at=${seq}`)))
  expect(states.map(({ status }) => status)).toEqual(events.map(() => 200))
  return { events, states: states.map(({ body }) => body) }
}

/** How many entries of all conversations' logs hold the text. */
function copiesOf(text: string): number {
  const bodies = readStorage(rondo.stateDir, (query) =>
    query("SELECT 1 FROM sqlite_schema WHERE name = 'log'").length > 0 ? query('SELECT body FROM log') : [],
  ).results.flat()
  return bodies.filter(({ body }) => inflateRawSync(body, { dictionary: DICTIONARY }).includes(text.slice(0, 80)))
    .length
}

it('stores each message and summary once, and reads and forks a turn the same after compaction and a restart', async () => {
  const turns = await talk('alone', Array(8).fill(undefined))
  const [last, summary] = [turns[7], summaries.at(-1)]
  const past = await pastOf(last)
  const dataOf = (wanted: string) => past.events.find(({ type }) => type === wanted).data
  const remembered = ({ text, answer }) => `User: ${text}\nAssistant: ${answer}`
  expect([dataOf('run.started').input.text, dataOf('run.completed').output.text]).toEqual([last.text, last.answer])
  expect(dataOf('memory.stored').text).toBe(remembered(last))
  const recalled = dataOf('memory.recalled').memories.map(({ text }) => text)
  expect(turns.map(remembered).filter((text) => recalled.includes(text))).toHaveLength(5)

  await talk('alone', Array(4).fill(undefined))
  expect(summaries.at(-1)).not.toBe(summary)
  expect([turns[0].text, last.text, last.answer, summary].map(copiesOf)).toEqual([1, 1, 1, 1])
  await rondo.restart()
  expect(await pastOf(last)).toEqual(past)

  const at = past.events.findLast(({ type }) => type === 'model.called').seq
  const asked = model.requests().find(({ messages }) => JSON.stringify(messages.at(-1)).includes(last.text))
  expect((await rondo.post(`/v1/runs/${last.id}/fork?wait=30`, { at })).body.status).toBe('completed')
  expect(model.requests().at(-1)).toEqual(asked)
})

it("keeps the others' turns whole when a user is erased, and nothing of that user's", async () => {
  summaries.length = 0
  const theirs = await talk('shared', Array(6).fill('asha'))
  const ownSummary = summaries[0]
  await regenerate('shared', theirs[5].id, 'asha')
  theirs.push(...(await talk('shared', Array(5).fill('asha'))))
  const others = await talk('shared', Array(5).fill('ben'))
  const past = await Promise.all(others.map(pastOf))
  const texts = [ownSummary, ...theirs.flatMap(({ text, answer }) => [text, answer])]
  expect(texts.map(copiesOf)).not.toContain(0)

  expect((await rondo.delete('/v1/users/ben/memory')).status).toBe(204)
  expect((await rondo.delete('/v1/users/asha')).status).toBe(204)
  await rondo.restart()
  expect(await Promise.all(others.map(pastOf))).toEqual(past)
  expect(texts.map(copiesOf)).toEqual(texts.map(() => 0))
})

it("keeps a regenerated answer for its run's events, and only as long as that run", async () => {
  const turn = await say('again')
  const past = await pastOf(turn)
  await regenerate('again', turn.id)
  const messages = async () => (await rondo.get('/v1/conversations/again/messages')).body.items.map(({ text }) => text)
  const expected = [turn.text, answers.at(-1)]
  await rondo.restart()
  expect([await pastOf(turn), await messages(), copiesOf(turn.answer)]).toEqual([past, expected, 1])

  await rondo.restart({ vars: { RETENTION: '1s' } })
  const kept = await say('again')
  await expect.poll(async () => (await rondo.get(`/v1/runs/${kept.id}`)).status, { timeout: 30_000 }).toBe(404)
  expect([await messages(), copiesOf(turn.answer)]).toEqual([[...expected, kept.text, kept.answer], 0])
})
