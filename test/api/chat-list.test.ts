import { afterAll, expect, it } from 'vitest'
import { createClient, until } from '../support/client.ts'
import { startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const rondo = await startRondo()
afterAll(() => rondo.stop())

const nodes = { offer: { type: 'reply', value: { summary: 'One pot.' } }, choice: { type: 'wait', signal: 'select' } }
await rondo.publish('workflows', chain('tea_room', nodes, { intents: [{ domain: 'tea', operation: 'search' }] }))

const search = (context: object, more = {}) => ({ domain: 'tea', operation: 'search', context, ...more })
const listed = async (query = '?without_user=true', client: Pick<typeof rondo, 'get'> = rondo) =>
  (await client.get(`/v1/conversations${query}`)).body.items.map(({ id, user_id, title }) => [id, user_id, title])
const ask = (context: object) => rondo.post('/v1/intents', { query: 'Book me a cab', context })

it('keeps what a structured intent `said` once, names its transaction, and lists chats that have no user', async () => {
  const intent = search({ conversation_id: 'pressed' }, { said: 'Tea, please' })
  const send = () => rondo.post('/v1/intents', intent, { headers: { 'idempotency-key': 'once' } })
  await rondo.post('/v1/intents', search({ conversation_id: 'silent' }))
  await ask({ conversation_id: 'owned', user_id: 'asha' })
  await send()
  const { run_id, transaction_id } = (await send()).body
  expect((await rondo.get('/v1/conversations/pressed/messages')).body.items).toMatchObject([
    { role: 'user', text: 'Tea, please', from_intent: true, run_id },
    { role: 'assistant', text: 'One pot.' },
  ])
  expect((await rondo.get('/v1/conversations/pressed')).body.transactions).toEqual([
    { id: transaction_id, domain: 'tea', run_id },
  ])
  expect((await rondo.post('/v1/intents', { query: 'Tea', said: 'Tea' })).body.errors).toMatchObject([{ path: 'said' }])

  await expect.poll(() => listed()).toEqual([['pressed', null, 'Tea, please']])
  const owned = [['owned', 'asha', 'Book me a cab']]
  await expect.poll(() => listed('')).toEqual(owned)
  const { token } = (await rondo.post('/v1/tokens', { user_id: 'asha', workflows: ['tea_room'] })).body
  expect(await listed(undefined, createClient(rondo.url, token))).toEqual(owned)
  await rondo.delete('/v1/conversations/pressed')
  expect(await listed()).toEqual([])
})

it('stops listing a chat once it has a user, or has expired', async () => {
  const becomes = (count: number) => until(async () => (await listed()).length === count)
  await ask({ conversation_id: 'joined' })
  await becomes(1)
  await ask({ conversation_id: 'joined', user_id: 'sam' })
  await becomes(0)
  await rondo.restart({ vars: { RETENTION: '3s' } })
  await ask({ conversation_id: 'brief' })
  await becomes(1)
  await becomes(0)
  expect((await rondo.get('/v1/conversations/brief')).status).toBe(404)
})

it('forgets the title of a chat whose sentences have expired, though the conversation stays', async () => {
  await rondo.restart({ vars: { RETENTION: '3s' } })
  for (const context of [{ conversation_id: 'stays' }, { conversation_id: 'hers', user_id: 'mira' }])
    await rondo.post('/v1/intents', search(context, { said: 'A secret' }))
  await expect.poll(() => listed('?user_id=mira')).toEqual([['hers', 'mira', 'A secret']])
  await until(async () => (await listed('?user_id=mira'))[0][2] === null)
  expect((await rondo.get('/v1/conversations/stays/messages')).body.items).toEqual([])
  await expect.poll(() => listed()).toEqual([['stays', null, null]])
})
