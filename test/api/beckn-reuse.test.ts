import { randomUUID } from 'node:crypto'
import { afterAll, expect, it } from 'vitest'
import { order, startSellers } from '../support/sellers.ts'
import { chain } from '../support/workflows.ts'

const network = await startSellers()
const { rondo } = network
afterAll(() => network.stop())

const PATIENTLY = { timeout: 30_000 }
const opensOn = (operation: string) => ({ intents: [{ domain: 'ride', operation }] })
const parameters = { origin: '12.97,77.59', destination: '13.2,77.7' }
const selected = { domain: 'mobility', action: 'select', offer: '${ outputs.search.catalog[0] }' }
const nodes = {
  search: { type: 'compute', protocol: 'beckn_search', with: { domain: 'mobility', parameters } },
  select: { type: 'compute', protocol: 'beckn_request', with: { ...selected, query: '${ outputs.search.query }' } },
  go: { type: 'wait', signal: 'go' },
  drain: { type: 'wait', signal: 'filler' },
  news: { type: 'wait', signal: 'on_order' },
}
await rondo.publish('workflows', chain('ride', nodes, { ...opensOn('book'), output: '${ outputs.news.data.action }' }))
await rondo.publish('workflows', chain('idle', { only: { type: 'transform' } }, opensOn('idle')))

const send = async (operation: string, context: object) =>
  (await rondo.post('/v1/intents', { domain: 'ride', operation, context })).body
const signal = (run: string, name: string, data = '') => rondo.post(`/v1/runs/${run}/signals`, { name, data })
const lastSelect = () => network.service.callsTo('/alpha/select').at(-1).body
const tell = (select: object) => network.unasked(select, 'on_status', { message: order() })

/** Starts a run that selects an offer and then waits. */
async function book(conversation_id = randomUUID(), transaction_id: string = randomUUID()) {
  const context = { conversation_id, transaction_id }
  const { run_id: run } = await send('book', context)
  expect((await rondo.settled(run)).status).toBe('waiting')
  return { run, context, select: lastSelect() }
}

/** Leaves less room in the run's queue of signals than any news needs. */
async function fill(run: string) {
  for (const length of [...Array(4).fill(4_000_000), 16 * 2 ** 20 - 16_000_050])
    expect((await signal(run, 'filler', 'x'.repeat(length))).status).toBeLessThan(300)
}

it("keeps a mailbox that another conversation's run has reopened", async () => {
  const first = await book(randomUUID(), 'trip')
  const second = await book(randomUUID(), first.select.context.transaction_id)
  expect((await rondo.delete(`/v1/conversations/${first.context.conversation_id}`)).status).toBe(204)
  expect((await tell(second.select)).ack).toBe('ACK')
  await rondo.delete(`/v1/conversations/${second.context.conversation_id}`)
  expect((await tell(second.select)).status).toBe(404)
})

it('erases a mailbox whose transaction a later run took over without using it', async () => {
  const { run, context, select } = await book()
  await rondo.post(`/v1/runs/${run}/cancel?wait=30`, {})
  expect((await send('idle', context)).status).toBe('completed')
  await rondo.delete(`/v1/conversations/${context.conversation_id}`)
  expect((await tell(select)).status).toBe(404)
})

it('keeps news for its own run until that has room, and holds up no news for another', async () => {
  const first = await book(randomUUID(), 'journey')
  await fill(first.run)
  expect((await tell(first.select)).ack).toBe('ACK')

  const second = await book(randomUUID(), first.select.context.transaction_id)
  await network.unasked(second.select, 'on_update', { message: order() })
  for (const name of ['go', 'filler']) await signal(second.run, name)
  expect((await rondo.settled(second.run)).output).toBe('update')

  await signal(first.run, 'go')
  await expect.poll(async () => (await rondo.get(`/v1/runs/${first.run}`)).body.output, PATIENTLY).toBe('status')
})

it('drops and logs news for a run that has ended', async () => {
  const { run, select } = await book()
  await rondo.post(`/v1/runs/${run}/cancel?wait=30`, {})
  expect((await tell(select)).ack).toBe('ACK')
  await expect.poll(() => rondo.logs.join(), PATIENTLY).toMatch(new RegExp(`callback was dropped[^}]*${run}`))
})
