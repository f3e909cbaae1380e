import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, setHidden, startBrowser, watchStreams } from '../support/browser.ts'
import { button, node, part, runIs, shows } from '../support/run-page.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

// What the buttons on a run's page do.

let rondo: Rondo
let service: Service
let browser: Browser

beforeAll(async () => {
  ;[rondo, service] = await Promise.all([startRondo({ assets: true }), startService()])
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), service?.stop()]))

const hold = { type: 'wait', signal: 'go' }
const done = { type: 'transform' }

/** A call that is refused until its path gets another handler. */
function failing(path: string) {
  service.on(path, () => reply(400))
  return { type: 'compute', protocol: 'http_request', with: { url: service.url + path, idempotent: true } }
}

async function run(name: string, nodes: Record<string, object>, rest = {}): Promise<string> {
  await rondo.publish('workflows', chain(name, nodes, rest))
  return (await rondo.run(name)).id
}

const countOf = async (id: string, type: string) =>
  (await rondo.events(id)).filter((event) => event.type === type).length

/** Presses a button, and loses every reply to its request after the server has acted. */
async function pressAndLoseReply(page: Page, name: string, action: string) {
  await page.route(`**/${action}`, (route) => route.fetch().then(() => route.abort()))
  await button(page, name).click()
  await page.getByText('It is safe to try again').waitFor()
  await page.unroute(`**/${action}`)
}

it.each([
  ['desktop', {}],
  ['phone', PHONE],
])('retries once on a double click, and puts no other action where Retry was, on a %s', async (name, device) => {
  const id = await run(name, { first: failing(`/${name}`), hold })
  const page = await browser.open(`/runs/${id}`, device)
  await runIs(page, 'failed')
  const places = () => Promise.all(['Retry', 'Fork here', 'Cancel run'].map((name) => button(page, name).boundingBox()))
  const before = await places()
  service.on(`/${name}`, () => ({}))
  await button(page, 'Retry').dblclick({ delay: 100 })
  await runIs(page, 'waiting')
  expect(await places()).toEqual(before)
  await button(page, 'Retry').click({ force: true })
  expect(await button(page, 'Retry').isDisabled()).toBe(true)
  expect((await rondo.settled(id)).status).toBe('waiting')
  expect(await countOf(id, 'run.started')).toBe(2)
})

it('retries once when the reply is lost, and sees a retry from elsewhere without holding a stream', async () => {
  const id = await run('lost', { first: failing('/lost'), hold })
  const page = await browser.open('/runs')
  const streams = watchStreams(page)
  await page.goto(`${rondo.url}/#/runs/${id}`)
  await pressAndLoseReply(page, 'Retry', 'retry')
  await part(page, 'Timeline').getByRole('button', { name: 'first attempt 2 failed' }).waitFor()
  await button(page, 'Retry').click()
  await page.getByText('Your last retry did reach the server').waitFor()
  expect(service.callsTo('/lost')).toHaveLength(2)
  await expect.poll(streams.open).toEqual([])

  await rondo.post(`/v1/runs/${id}/retry?wait=30`, {})
  await part(page, 'Timeline').getByRole('button', { name: 'first attempt 3 failed' }).waitFor()
  await setHidden(page, true)
  service.on('/lost', () => ({}))
  await rondo.post(`/v1/runs/${id}/retry?wait=30`, {})
  await setHidden(page, false)
  await node(page, 'hold', 'waiting').waitFor()
  await runIs(page, 'waiting')
  expect(await page.getByRole('alert').count()).toBe(0)
  // A stray click, or a stray Enter after it, cancels nothing.
  await button(page, 'Cancel run').click()
  await page.getByRole('dialog', { name: 'Cancel this run?' }).waitFor()
  await page.keyboard.press('Enter')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  expect((await rondo.settled(id)).status).toBe('waiting')
  await button(page, 'Cancel run').click()
  await button(page, 'Yes, cancel it').click()
  await runIs(page, 'cancelled')
})

it('forks once with the state that is shown, and links the fork to its origin', async () => {
  const state = { customer: { reducer: 'merge' }, note: { default: 'urgent' } }
  const first = { ...done, set: { customer: { name: 'Asha', address: { city: 'Pune', flat: 4 } } } }
  const id = await run('origin', { first, second: done }, { state })
  const page = await browser.open(`/runs/${id}?at=3`)
  const editor = page.getByRole('dialog').getByRole('textbox')
  await node(page, 'first', 'completed').waitFor()
  await button(page, 'Fork here').click()
  await editor.fill('{ "customer": {} }')
  await page.getByText('"note" cannot be removed').waitFor()
  expect(await button(page, 'Start fork').isDisabled()).toBe(true)
  expect(await scan(page)).toEqual([])

  const edited = { customer: { address: { city: 'Pune' } }, note: null }
  await editor.fill(JSON.stringify(edited))
  await pressAndLoseReply(page, 'Start fork', 'fork')
  await page.reload()
  await node(page, 'first', 'completed').waitFor()
  await button(page, 'Fork here').click()
  await page.getByText('Changed: customer, note').waitFor()
  await button(page, 'Start fork').click()
  const origin = page.getByRole('link', { name: 'event 3 of its source run' })
  await origin.waitFor()
  await page.getByText('An earlier try got no reply').waitFor()
  const fork = await rondo.settled(decodeURIComponent(page.url().split('/').at(-1) ?? ''))
  expect(fork.output).toEqual(edited)
  expect((await rondo.get(`/v1/conversations/${fork.conversation_id}`)).body.runs).toHaveLength(2)
  await origin.click()
  await shows(page, 'State at event 3', 'Asha')
  expect(await page.getByText('An earlier try got no reply').count()).toBe(0)
})

it('moves a run to the latest version, or says why it cannot, and draws the version of each event', async () => {
  const id = await run('moving', { first: failing('/moving'), hold })
  const page = await browser.open(`/runs/${id}`)
  async function offer(nodes: Record<string, object>) {
    await rondo.publish('workflows', chain('moving', nodes))
    await page.reload()
    await button(page, 'Use latest version').click()
  }
  await node(page, 'first', 'failed').waitFor()
  expect(await button(page, 'Use latest version').isDisabled()).toBe(true)

  await offer({ first: done, hold, second: done })
  await button(page, 'Retry run').click()
  await node(page, 'hold', 'waiting').waitFor()
  await page.locator('[data-node=second]').waitFor()

  await offer({ first: done, renamed: hold })
  await button(page, 'Migrate run').click()
  await page.getByRole('alert').getByRole('listitem').getByText('"hold"').waitFor()
  await page.getByText('so the run is unchanged').waitFor()
  expect(await scan(page)).toEqual([])

  await offer({ first: done, hold, third: done })
  await pressAndLoseReply(page, 'Migrate run', 'migrate')
  await rondo.post(`/v1/runs/${id}/signals?wait=30`, { name: 'go' })
  await button(page, 'Migrate run').click()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await node(page, 'third', 'completed').waitFor()
  expect(await countOf(id, 'run.migrated')).toBe(2)
  await shows(page, 'Timeline', 'Moved to version')

  await page.getByRole('slider').press('Home')
  await expect.poll(() => page.locator('.box-step strong').allTextContents()).toEqual(['first', 'hold'])
})

it('says so when a migration is taken for a repeat of one whose reply was lost', async () => {
  const id = await run('twice', { hold })
  const { version } = await rondo.settled(id)
  await rondo.publish('workflows', chain('twice', { hold, done }))
  const page = await browser.open(`/runs/${id}`)
  await button(page, 'Use latest version').click()
  await pressAndLoseReply(page, 'Migrate run', 'migrate')
  await rondo.post(`/v1/runs/${id}/migrate`, { version })
  await button(page, 'Migrate run').click()
  await page.getByText('Your last migration did reach the server').waitFor()
  await button(page, 'Migrate run').click()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  expect(await countOf(id, 'run.migrated')).toBe(3)
})

it('keeps each request in its place when another closes', async () => {
  const each = { type: 'human', prompt: 'Pay ${ item }?', schema: { type: 'boolean' } }
  const id = await run('pay', { all: { type: 'map', over: [300, 9000], each } })
  const page = await browser.open(`/runs/${id}`)
  await node(page, 'all[]', 'waiting').waitFor()
  const second = page.getByText('Pay 9000?')
  const before = await second.boundingBox()
  const [first] = (await rondo.settled(id)).waiting
  await rondo.post(`/v1/runs/${id}/answers`, { request_id: first.id, value: true })
  await button(page, 'Clear closed requests').waitFor()
  expect(await second.boundingBox()).toEqual(before)
  await button(page, 'Clear closed requests').click()
  await page.getByText('Pay 300?').waitFor({ state: 'detached' })
})
