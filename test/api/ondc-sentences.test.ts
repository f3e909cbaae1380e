import { afterAll, expect, it } from 'vitest'
import { curlExamples, expectExample } from '../support/readme.ts'
import { startWithSandbox } from '../support/sandbox.ts'

const { rondo, sandbox, stop } = await startWithSandbox({}, { network: 'ondc' })
afterAll(stop)

const confirmsIn = async (domain: string) =>
  (await sandbox.requests({ action: 'confirm' })).filter(({ body }) => body.context.domain === domain)

it("runs the README's booking on ONDC", async () => {
  const [booking] = curlExamples.filter(({ command }) => command.includes('Book me a cab'))
  await expectExample(booking, rondo.url)
  expect(await confirmsIn('ONDC:TRV10')).toHaveLength(1)
})

it('orders two dishes on ONDC from sentences', async () => {
  const context = { conversation_id: 'dinner', guided: true }
  const say = async (query: string) => (await rondo.post('/v1/intents', { query, context })).body

  expect((await say('Order two margherita pizzas and a garlic bread from Dominos')).results.question).toMatch(/where/i)
  expect((await say('Koramangala')).state).toBe('search_completed')
  expect((await say("I'll take the cheapest")).state).toBe('selection_completed')
  const quoted = await say(
    'My name is Asha Rao, my phone is +91 99999 00000 and my address is 12 Palm Court, Koramangala, Bengaluru, Karnataka',
  )
  expect(quoted.results.summary).toMatch(/Margherita Pizza.*Garlic Bread.*12 Palm Court/)
  expect((await say('Sounds good')).results.question).toContain('642.00')
  expect(await confirmsIn('ONDC:RET11')).toEqual([])
  expect((await say('Yes')).results.order).toMatchObject({ status: 'ACTIVE', price: { value: '642.00' } })

  const [confirm, ...repeats] = await confirmsIn('ONDC:RET11')
  expect(repeats).toEqual([])
  expect(confirm.body.message.order).toMatchObject({
    items: [
      { id: 'margherita', quantity: { count: 2 } },
      { id: 'garlic-bread', quantity: { count: 1 } },
    ],
    fulfillments: [{ end: { location: { address: { building: '12 Palm Court', area_code: '560034' } } } }],
  })
})
