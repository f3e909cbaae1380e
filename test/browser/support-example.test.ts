import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, it, onTestFinished } from 'vitest'
import { startShop } from '../../examples/support/shop.js'
import { PHONE, scan, startBrowser } from '../support/browser.ts'
import { forever, startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'

const secret = 'a-secret-for-this-test'
const model = await startScriptedModel()
const rondo = await startRondo({ vars: { ...model.vars, ALLOWED_ORIGINS: '*', SECRETS: { local: { SHOP: secret } } } })
afterAll(() => Promise.all([rondo.stop(), model.stop()]))

/** Plays a model that refunds the order that is named. `pause` may hold the step of that name. */
function playAssistant(pause) {
  model.otherwise(({ messages }) => {
    const { role, content } = messages.at(-1)
    if (role === 'user')
      return /^Refund/.test(content)
        ? ['Let me ', pause('first reply'), 'look.', { tool: 'find_order', input: { order: /\d+/.exec(content)[0] } }]
        : ['It is still ', pause('chatting'), 'with staff.']
    const [{ total, refunded }, order] = [
      JSON.parse(content),
      /\d+/.exec(messages.findLast(({ role }) => role === 'user').content)[0],
    ]
    if (total) return [{ tool: 'refund', id: 'pay', input: { order, amount: total } }]
    return refunded ? ['We have ', pause('last reply'), `refunded ${refunded}.`] : ['That was declined.']
  })
}

/** Opens both pages. The first time that the step `at` is reached, both servers are killed, and the step never ends. */
async function openShop(at?: string) {
  const refunds = []
  let interruption: Promise<unknown> | undefined
  function pause(step, needsText = true) {
    if (step !== at || interruption) return Promise.resolve()
    const shown = needsText ? customer.getByText(/(Let me|We have) $/).waitFor() : Promise.resolve()
    interruption = shown.then(killBoth)
    return forever
  }
  const onRefund = (...refund) => refunds.push(refund) && pause('refund', false)
  const ledger = await mkdtemp(join(tmpdir(), 'rondo-shop-'))
  let shop = await startShop({ port: 0, secret, ledger, onRefund })
  async function killBoth() {
    await rondo.kill()
    shop.stop()
    shop = await startShop({ port: Number(new URL(shop.url).port), secret, ledger, onRefund })
    await rondo.restart()
    await shop.connect(rondo.url)
  }
  await shop.connect(rondo.url)
  await rondo.delete('/v1/users/customer')
  playAssistant(pause)
  const browser = await startBrowser(shop.url, [rondo.url])
  onTestFinished(() => Promise.all([browser.stop(), shop.stop(), rm(ledger, { recursive: true })]))
  const [customer, staff] = [await browser.open('', PHONE), await browser.open('')]
  await staff.goto(`${shop.url}/?staff`)
  async function say(text) {
    await customer.getByLabel('Message').fill(text)
    await customer.getByRole('button', { name: 'Send' }).click()
  }
  const transcript = () => customer.locator('article').allInnerTexts()
  return { customer, staff, say, refunds, transcript, killBoth, interrupted: () => interruption }
}

const REFUNDED = [
  'Refund order 1002',
  expect.stringMatching(/^Let me look\.\s+find_order: done\s+refund: done\s+We have refunded 900\.$/),
]

it('refunds a small order at once, and a large one only when staff approve', async () => {
  const { customer, staff, say, refunds, transcript } = await openShop()
  await say('Refund order 1002')
  await customer.getByText('Our staff will decide').waitFor()
  await say('yes')
  await customer.getByText('It is still with staff.').waitFor()
  await staff.getByText('Refund 900 for order 1002 to customer?').waitFor()
  expect([refunds, await scan(customer), await scan(staff)]).toEqual([[], [], []])
  await staff.getByRole('button', { name: 'Approve' }).dblclick()
  const expected = [REFUNDED[0], 'yes', 'It is still with staff.', REFUNDED[1]]
  await expect.poll(transcript).toEqual(expected)
  await customer.reload()
  await expect.poll(transcript).toEqual(expected)
  await say('Refund order 1001')
  await expect
    .poll(() => refunds)
    .toEqual([
      ['1002', 900],
      ['1001', 12],
    ])
})

it.each(['first reply', 'approval', 'refund', 'last reply'])(
  'ends with one refund and one answer after a kill during the %s',
  async (at) => {
    const { customer, staff, say, refunds, transcript, killBoth, interrupted } = await openShop(at)
    await say('Refund order 1002')
    await customer.getByText('Our staff will decide').waitFor()
    if (at === 'approval') await killBoth()
    await staff.getByRole('button', { name: 'Approve' }).click()
    await expect.poll(transcript).toEqual(REFUNDED)
    expect([refunds, interrupted() !== undefined]).toEqual([[['1002', 900]], at !== 'approval'])
  },
)

it('sends a message that met a dead server, stops an answer, regenerates it, and resumes after a reload', async () => {
  const { customer, say, transcript } = await openShop()
  await customer.getByLabel('Message').waitFor()
  const { promise: gate, resolve } = Promise.withResolvers()
  model.next(['Half', forever], ['One, ', gate, 'two.'])
  await rondo.kill()
  await say('Count')
  await customer.getByText('Reconnecting').waitFor()
  await rondo.restart()
  await customer.getByText('Half').waitFor()
  await customer.getByRole('button', { name: 'Stop' }).click()
  await customer.getByRole('button', { name: 'Regenerate' }).click()
  await customer.getByText('One,').waitFor()
  await customer.reload()
  await customer.getByText('One,').waitFor()
  resolve(null)
  await expect.poll(transcript).toEqual(['Count', 'One, two.'])
})
