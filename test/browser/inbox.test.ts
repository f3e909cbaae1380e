import type { Locator, Page } from 'playwright-core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, startBrowser } from '../support/browser.ts'
import { until } from '../support/client.ts'
import { type ScriptedModel, startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

let model: ScriptedModel
let service: Awaited<ReturnType<typeof startService>>
let rondo: Rondo
let browser: Browser

beforeAll(async () => {
  ;[model, service] = await Promise.all([startScriptedModel(), startService()])
  rondo = await startRondo({ assets: true, vars: model.vars })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), model?.stop(), service?.stop()]))

const approve = { type: 'human', prompt: 'Refund <b>${ input.amount }</b>?', schema: { type: 'boolean' } }
const define = (name, ask) => rondo.publish('workflows', chain(name, { ask }, { output: '${ outputs.ask }' }))
const answer = ({ id }, value, more = {}) =>
  rondo.post(`/v1/runs/${id}/answers`, { request_id: 'req_1', value, ...more })
const outputOf = async ({ id }) => (await until(() => rondo.settled(id).then((run) => run.ended_at && run))).output
const listed = (workflow, total) =>
  until(async () => (await rondo.get(`/v1/requests?workflow=${workflow}`)).body.total === total)

const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true })
const card = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text })
/** Where the cards and their controls are on the page, seen or not. */
const places = (page: Page) =>
  page.evaluate<string[]>(`[...document.querySelectorAll('article, article :is(button, input)')].map((element) => {
    const { x, y, height } = element.getBoundingClientRect()
    return [x, y + scrollY, height].join()
  })`)

/** Lets requests reach the server, but loses their replies until the returned function is called. */
async function loseReplies(page: Page, url: string) {
  await page.route(url, async (route) => {
    await route.fetch()
    await route.abort()
  })
  return () => page.unroute(url)
}

it('moves nothing as requests arrive and close, and says how each closed', async () => {
  const page = await browser.open('/inbox?workflow=refund', PHONE)
  await page.getByText('Nothing matches').waitFor()
  await define('refund', approve)
  const runs = []
  for (const amount of [100, 200, 250, 300, 400]) runs.push(await rondo.run('refund', { amount }))
  await expect.poll(() => button(page, 'Approve').count()).toBe(5)
  const before = await places(page)
  await button(card(page, '>300<'), 'Approve').hover()

  const large = await rondo.run('refund', { amount: 9000 })
  await Promise.all([answer(runs[0], false, { answered_by: 'sam' }), rondo.post(`/v1/runs/${runs[1].id}/cancel`, {})])
  await card(page, '>100<').getByText('Rejected by sam').waitFor()
  await card(page, '>200<').getByText('Withdrawn by its run').waitFor()
  await page.getByText('Refund <b>9000</b>?').waitFor()
  await page.mouse.down()
  await page.mouse.up()
  expect([await outputOf(runs[3]), (await rondo.settled(large.id)).status]).toEqual([true, 'waiting'])

  await button(card(page, '>400<'), 'Reject').click()
  await card(page, '>400<').getByText('Rejected').waitFor()
  await page.route('**/answers', async (route) => {
    await answer(runs[2], false)
    await route.continue()
  })
  await button(card(page, '>250<'), 'Approve').click()
  await card(page, '>250<').getByText('Your answer was not taken').waitFor()
  await page.route('**/v1/requests?*', (route) => route.abort())
  await page.getByText('This list may be out of date').waitFor()
  expect((await places(page)).slice(0, before.length)).toEqual(before)
  const tones = await Promise.all(
    (await page.getByRole('article').all()).map((one) => one.getAttribute('data-outcome')),
  )
  expect(tones).toEqual(['rejected', 'closed', 'rejected', 'approved', 'rejected', null])
  expect([await scan(page), await page.evaluate('document.documentElement.scrollWidth <= innerWidth')]).toEqual([
    [],
    true,
  ])

  await page.unroute('**/v1/requests?*')
  await page.getByText('1 open', { exact: true }).waitFor()
  await button(page, 'Clear closed').click()
  await expect.poll(() => page.getByRole('article').count()).toBe(1)
})

it('says that a request ran out of time', async () => {
  await define('hasty', { ...approve, timeout: '100ms' })
  const run = await rondo.run('hasty', { amount: 1 })
  await outputOf(run)
  const opened = (await rondo.events(run.id)).find(({ type }) => type === 'request.opened')
  const page = await browser.open('/api')
  // The list once lags behind, so that the request is seen however slow the machine is.
  const items = [{ ...opened.data, run_id: run.id, workflow: 'hasty', user_id: null, opened_at: opened.at }]
  await page.route('**/v1/requests?*', (route) => route.fulfill({ json: { items, total: 1 } }), { times: 1 })
  await page.goto(`${rondo.url}/#/inbox?workflow=hasty`)
  await page.getByText('Its time ran out').waitFor()
})

it('counts, pages and searches many requests, oldest first, and says what each is about', async () => {
  await define('audit', { ...approve, by: ['leads'] })
  const prompt = 'Item ${ item }.${ item == 1 ? input.long : "" }'
  await define('stock', {
    type: 'map',
    over: '${ range(65) }',
    concurrency: 65,
    each: { ...approve, prompt, by: ['staff'] },
  })
  const oldest = await rondo.run('audit', { amount: 7 }, { user_id: 'asha', labels: { order: 'A-1042' } })
  await rondo.run('stock', { long: `${' long'.repeat(4000)} The end.` })
  await listed('stock', 65)

  const page = await browser.open('/inbox?group=staff')
  await page.getByText('65 open, 45 not shown yet').waitFor()
  await card(page, 'Item 1.').getByText('The end.').first().waitFor()
  for (const more of [20, 20, 5]) await button(page, `Show ${more} more`).press('Enter')
  await page.getByText('Item 64.').waitFor()
  expect((await page.locator('.request-prompt').allTextContents()).map((text) => Number(/\d+/.exec(text)))).toEqual([
    ...Array(65).keys(),
  ])

  await card(page, 'Item 64.').getByRole('link').click()
  await page.getByRole('slider').waitFor()
  await page.goBack()
  await page.getByText('65 open', { exact: true }).waitFor()

  await page.getByLabel('Group').selectOption('leads (1)')
  await page.getByText('{"amount":7}').waitFor()
  expect(await page.locator('.inbox-about').textContent()).toMatch(/^audit.*User asha.*order: A-1042/)
  expect(await page.getByRole('link', { name: oldest.id }).getAttribute('href')).toContain(`/runs/${oldest.id}`)
  await page.getByLabel('Find').fill('item 64')
  await page.getByLabel('Group').selectOption('Any')
  await page.getByText('Item 64.').waitFor()
  await page.reload()
  await page.getByText('1 open', { exact: true }).waitFor()
  await page.getByLabel('Find').fill('')
  await page.getByLabel('User').fill('asha')
  await page.keyboard.press('Enter')
  await page.getByText('Refund <b>7</b>?').waitFor()
  expect(page.url()).toMatch(/#\/inbox\?user_id=asha$/)
})

it('keeps a half-typed answer, explains its faults in place, and sends what is shown', async () => {
  const properties = {
    order: { type: 'integer' },
    amount: { type: 'number', minimum: 5 },
    size: { enum: ['s', 'm'] },
    note: { type: 'string', default: 'None' },
    urgent: { type: 'boolean', default: true },
    gift: { type: 'object', properties: { wrap: { type: 'boolean', default: true } } },
  }
  await define('which', {
    type: 'human',
    prompt: 'Case ${ input.n }',
    schema: { type: 'object', required: ['order', 'size'], properties },
  })
  const [first, second] = [await rondo.run('which', { n: 1 }), await rondo.run('which', { n: 2 })]
  const page = await browser.open('/inbox?workflow=which')
  const field = (name: string) => card(page, 'Case 1').getByLabel(name, { exact: true })
  const drafts = () => page.evaluate<string>('Object.values(localStorage).join()')
  await card(page, 'Case 2').getByLabel('note').fill('Abandoned')
  await field('order').fill('1234567890123456789')
  await field('amount').fill('4')
  await field('note').fill('')
  const before = await places(page)
  await button(card(page, 'Case 1'), 'Send answer').click()
  await expect
    .poll(() => page.locator('.form-field').getByRole('alert').allTextContents())
    .toEqual(['Enter at least 5.', 'Choose one of s, m.'])
  expect([await places(page), await scan(page)]).toEqual([before, []])

  await page.getByRole('link', { name: 'Runs', exact: true }).click()
  expect(await drafts()).toContain('Abandoned')
  await answer(second, { order: 1, size: 's' })
  await page.goBack()
  await page.reload()
  expect(await field('amount').inputValue()).toBe('4')
  await expect.poll(drafts).not.toContain('Abandoned')

  await field('amount').fill('12.5')
  await field('size').selectOption('m')
  await field('amount').press('Enter')
  expect(await outputOf(first)).toEqual({ order: expect.anything(), amount: 12.5, size: 'm', note: '', urgent: true })
  expect(await (await fetch(`${rondo.url}/v1/runs/${first.id}`)).text()).toContain('"order":1234567890123456789')
  await expect.poll(drafts).not.toContain(first.id)
})

it('sends a signal or an answer once, after a double click or a lost reply', async () => {
  await define('bids', { type: 'wait', signal: 'bid', collect: { for: '1h', max: 3 } })
  const run = await rondo.run('bids')
  const page = await browser.open('/inbox?workflow=bids')
  await page.getByRole('link', { name: 'Signals' }).click()
  await page.getByLabel('Data').fill('1')
  await button(page, 'Send signal').dblclick()
  await button(page, 'Send another').click()
  await page.getByLabel('Data').fill('2')
  const mend = await loseReplies(page, '**/signals')
  await button(page, 'Send signal').click()
  await page.getByRole('alert').getByText('cannot be reached').waitFor()
  await mend()
  await page.reload()
  await button(page, 'Send signal').click()
  await page.getByText('Sent bid').waitFor()
  await rondo.post(`/v1/runs/${run.id}/signals`, { name: 'bid', data: 3 })
  expect((await outputOf(run)).map(({ data }) => data)).toEqual([1, 2, 3])

  await define('once', approve)
  await rondo.run('once', { amount: 1 })
  await page.goto(`${rondo.url}/#/inbox?workflow=once`)
  await button(page, 'Reject').waitFor()
  await page.route('**/v1/requests?*', (route) => route.abort())
  const mendAnswers = await loseReplies(page, '**/answers')
  await button(page, 'Reject').click()
  await page.getByRole('article').getByText('cannot be reached').waitFor()
  await mendAnswers()
  await button(page, 'Reject').click()
  await page.getByText('Rejected').waitFor()
})

it("approves a tool's call with another input, and rejects one with a reason", async () => {
  const input = { type: 'object', required: ['amount'], properties: { amount: { type: 'number', maximum: 9000 } } }
  await rondo.publish('protocols', {
    name: 'pay',
    input,
    approval: { by: ['finance'], editable: true },
    http: { url: `${service.url}/pay` },
  })
  await rondo.publish('roles', { name: 'clerk', instructions: 'Help.', tools: ['pay'] })
  await define('desk', { type: 'agent', role: 'clerk', goal: 'Help.' })
  model.next(
    [900, 800].map((amount) => ({ tool: 'pay', input: { amount } })),
    ['Done.'],
  )
  const run = await rondo.run('desk')
  const page = await browser.open('/inbox?group=finance')
  const [edited, rejected] = [card(page, '"amount": 900'), card(page, '"amount": 800')]
  await rejected.getByLabel('Reason').fill('Paid already')
  await button(edited, 'Change the input').click()
  await edited.getByLabel('amount').fill('90')
  await page.reload()

  const errors = [{ path: 'value.input.amount', message: '90 is greater than 50.' }]
  await page.route(
    '**/answers',
    (route) =>
      route.fulfill({
        status: 422,
        contentType: 'application/problem+json',
        json: { status: 422, code: 'invalid_answer', detail: 'no', errors },
      }),
    { times: 1 },
  )
  await button(edited, 'Approve as changed').click()
  await edited.locator('.form-field').getByText('Enter at most 50.').waitFor()
  expect(await scan(page)).toEqual([])
  await edited.getByLabel('amount').fill('45')
  await button(edited, 'Approve as changed').click()
  await edited.getByRole('status').getByText('{"amount":45}').waitFor()
  await button(rejected, 'Reject').click()
  await expect.poll(() => rejected.getByRole('status').textContent()).toBe('RejectedReason: Paid already')
  await outputOf(run)
  expect(service.calls.map(({ body }) => body)).toEqual([{ amount: 45 }])
  expect(JSON.stringify(model.requests().at(-1))).toContain('Paid already')
})
