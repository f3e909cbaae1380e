import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, scan, startBrowser } from '../support/browser.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

let rondo: Rondo
let browser: Browser

beforeAll(async () => {
  rondo = await startRondo({ assets: true })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop()]))

const approve = { type: 'human', prompt: 'Refund <b>40</b>?', schema: { type: 'boolean' }, timeout: '2d' }

it('shows requests as they open, and takes answers and signals', async () => {
  const page = await browser.open('/inbox')
  await page.getByText('Nothing needs an answer').waitFor()
  expect(await scan(page)).toEqual([])

  const schema = { type: 'object', required: ['amount'], properties: { amount: { type: 'number', maximum: 40 } } }
  const branches = {
    approve,
    limit: { type: 'human', prompt: 'How much?', schema },
    paid: { type: 'wait', signal: 'paid' },
  }
  await rondo.publish(
    'workflows',
    chain('refund', { ask: { type: 'parallel', branches } }, { output: '${ outputs.ask }' }),
  )
  const { id } = await rondo.run('refund')
  await page.getByText('Refund <b>40</b>?').waitFor()
  await page.getByText('Waiting for signals (1)').click()
  await page.getByLabel('amount').fill('41')
  await page.keyboard.press('Enter')
  await page.getByRole('alert').getByText('greater than 40').waitFor()
  expect(await scan(page)).toEqual([])

  await page.getByLabel('amount').fill('12.5')
  await page.getByRole('button', { name: 'Send answer' }).click()
  await page.getByText('How much?').waitFor({ state: 'detached' })
  await page.getByRole('button', { name: 'Reject' }).click()
  await page.getByText('Nothing needs an answer').waitFor()
  await page.getByLabel('Data').fill('{ "by": "card" }')
  await page.getByRole('button', { name: 'Send signal' }).click()
  await expect
    .poll(async () => (await rondo.settled(id)).output)
    .toEqual({ approve: false, limit: { amount: 12.5 }, paid: { name: 'paid', data: { by: 'card' } } })
})

it('says so when someone else has answered first', async () => {
  await rondo.publish('workflows', chain('race', { approve }, { output: '${ outputs.approve }' }))
  const { id, waiting } = await rondo.run('race')
  const page = await browser.open('/inbox')
  await page.route('**/answers', async (route) => {
    await rondo.post(`/v1/runs/${id}/answers`, { request_id: waiting[0].id, value: false })
    await route.continue()
  })
  await page.getByRole('button', { name: 'Approve' }).click()
  await page.getByText('Nothing needs an answer').waitFor()
  await page.getByText('someone answered first').waitFor()
  expect((await rondo.settled(id)).output).toBe(false)
})

it('takes and shows every digit of a large integer', async () => {
  const schema = { type: 'object', required: ['order'], properties: { order: { type: 'integer' } } }
  const ask = { type: 'human', prompt: 'Which order?', schema }
  await rondo.publish('workflows', chain('which', { ask }, { output: '${ outputs.ask }' }))
  const { id } = await rondo.run('which')
  const page = await browser.open('/inbox')
  await page.getByLabel('order', { exact: true }).fill('1234567890123456789')
  await page.getByRole('button', { name: 'Send answer' }).click()
  await expect.poll(async () => (await rondo.settled(id)).status).toBe('completed')
  const run = await browser.open(`/runs/${id}`)
  await run.getByText('1234567890123456789').first().waitFor()
})
