import type { Locator, Page } from 'playwright-core'
import { afterAll, expect, it } from 'vitest'
import { PHONE, scan } from '../support/browser.ts'
import { startFedConsole } from '../support/fed-console.ts'
import { allPages, madeUpRun } from '../support/fed-runs.ts'
import { reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const [tenant, service] = await Promise.all([
  startFedConsole('search', 'steady', 'place', 'retry', 'all', 'a-tenant-with-a-long-name'),
  startService(),
])
afterAll(() => service.stop())

const PATIENTLY = { timeout: 20_000 }
const A_DAY = 8_640

const button = (scope: Page | Locator, name: string) => scope.getByRole('button', { name, exact: true })
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true })
const rows = (page: Page) => page.locator('tbody tr')
const rowOf = (page: Page, { id }) => rows(page).filter({ has: page.locator(`[href="#/runs/${id}"]`) })
const hasRows = (page: Page, count: number) => expect.poll(() => rows(page).count(), PATIENTLY).toBe(count)
const lists = (page: Page, names: string[]) =>
  expect.poll(() => rows(page).getByRole('link').allTextContents(), PATIENTLY).toEqual(names)
const changed = (update, facts) => ({ ...update, revision: 2, listing: { ...update.listing, ...facts } })
const listed = (client, status: string, count: number) =>
  expect.poll(() => allPages(client, `/v1/runs?status=${status}`), PATIENTLY).toHaveLength(count)

it('searches by each filter, and keeps the search in the address through Back and a reload', async () => {
  const client = tenant('search')
  const first = madeUpRun(0, { workflow: 'first', user_id: 'ann', labels: { shop: '<b>a&b</b>', order: '7' } })
  await client.feed([
    first,
    madeUpRun(A_DAY, { workflow: 'second', status: 'failed', error_code: 'http_error', labels: { order: '7' } }),
    madeUpRun(2 * A_DAY, { workflow: 'third', parent_id: first.listing.id, conversation_id: 'talk' }),
  ])
  const page = await client.open('/runs')
  await lists(page, ['third', 'second', 'first'])
  expect(await rows(page).allInnerTexts()).toEqual([
    expect.stringContaining('child'),
    expect.stringContaining('http_error'),
    expect.stringMatching(/shop:<b>a&b<\/b>.*ann/s),
  ])
  for (const [name, text, query, found] of [
    ['Search', ` ${first.listing.id}`, `q=+${first.listing.id}`, ['first']],
    ['User', 'ann', 'user_id=ann', ['first']],
    ['Error code', 'http_error', 'error_code=http_error', ['second']],
    ['Workflow', 'second', 'workflow=second', ['second']],
    ['Conversation', 'talk', 'conversation_id=talk', ['third']],
    ['Parent run', first.listing.id, `parent_id=${first.listing.id}`, ['third']],
    ['From (UTC)', '2025-03-02', 'created_after=2025-03-02', ['third', 'second']],
    ['To (UTC)', '2025-03-02', 'created_before=2025-03-03', ['second', 'first']],
  ] as [string, string, string, string[]][]) {
    await field(page, name).fill(text)
    await lists(page, found)
    expect(page.url().split('?')[1]).toBe(query)
    await page.goBack()
    await hasRows(page, 3)
    expect(await field(page, name).inputValue()).toBe('')
  }

  await field(page, 'Label').fill('order')
  await page.getByRole('alert').getByText('name:value').waitFor()
  await field(page, 'Label').fill('order:7')
  await lists(page, ['second', 'first'])
  await button(page, 'Add a label').click()
  await field(page, 'Label 2').fill('shop:<b>a&b</b>')
  await lists(page, ['first'])
  await page.getByRole('combobox', { name: 'Status' }).selectOption('failed')
  await page.reload()
  await page.getByText('No runs match').waitFor()
  expect(await field(page, 'Label 2').inputValue()).toBe('shop:<b>a&b</b>')
  await page.goBack()
  await lists(page, ['first'])
})

it('moves no row when runs arrive, change, stop matching or are removed', async () => {
  const client = tenant('steady')
  const runs = [0, 1, 2].map((index) => madeUpRun(index, { workflow: `old${index}`, status: 'waiting' }))
  await client.feed(runs)
  const page = await client.open('/runs?status=waiting')
  await page.getByLabel('Select every run shown').check()
  const places = async () => Promise.all((await rows(page).all()).map((row) => row.boundingBox()))
  const before = await places()

  await client.feed([runs[0]], 'forget')
  await client.feed([
    changed(runs[2], { status: 'failed', error_code: 'timeout', ended_at: '2025-03-02T00:00:00.000Z' }),
    ...[3, 4, 5].map((index) => madeUpRun(index, { workflow: `new${index}`, status: 'waiting' })),
  ])
  await button(page, '3 new runs').waitFor()
  await rowOf(page, runs[2].listing).getByText('timeout').waitFor()
  await rowOf(page, runs[0].listing).getByText('removed').waitFor()
  expect(await places()).toEqual(before)

  await button(page, '3 new runs').click()
  await lists(page, ['new5', 'new4', 'new3', 'old2', 'old1', 'old0'])
  await button(page, 'Cancel…').click()
  await page.getByRole('dialog', { name: 'Cancel 1 run?' }).getByText('leaves out 2 of the 3 selected').waitFor()
})

it('goes Back to the same pages, scroll position and focus, in the runs, the workflows and the inbox', async () => {
  const client = tenant('place')
  await client.feed(Array.from({ length: 120 }, (_, index) => madeUpRun(index, { workflow: `w${index}` })))
  const page = await client.open('/runs', { viewport: { width: 800, height: 400 } })
  const place = () => page.evaluate('[Math.round(scrollY), document.activeElement.getAttribute("href")]')
  async function leaveBy(link: Locator) {
    await link.focus()
    const left = await place()
    expect(left[0]).toBeGreaterThan(0)
    await page.keyboard.press('Enter')
    await page.waitForURL((url) => url.hash === left[1])
    return left
  }

  await button(page, 'Show older runs').click()
  const left = await leaveBy(page.getByRole('link', { name: 'w30', exact: true }))
  await page.getByText('No such run').waitFor()
  await page.goBack()
  await expect.poll(place, PATIENTLY).toEqual(left)
  await hasRows(page, 100)
  await page.reload()
  await expect.poll(place, PATIENTLY).toEqual(left)
  await button(page, 'Show older runs').click()
  await hasRows(page, 120)

  for (let n = 0; n < 12; n++) await client.publish('workflows', chain(`flow${n}`, { only: { type: 'transform' } }))
  await page.getByRole('link', { name: 'Workflows', exact: true }).click()
  await page.getByRole('link', { name: 'flow0' }).waitFor()
  expect(await page.evaluate('scrollY')).toBe(0)
  const inWorkflows = await leaveBy(page.getByRole('link', { name: 'flow9' }))
  await page.reload()
  await page.goBack()
  await expect.poll(place, PATIENTLY).toEqual(inWorkflows)

  await client.publish('workflows', chain('ask', { ask: { type: 'human', prompt: 'Which colour?' } }))
  const asking = await Promise.all(Array.from({ length: 5 }, () => client.run('ask')))
  await listed(client, 'waiting', asking.length)
  await expect.poll(async () => (await client.get('/v1/requests')).body.total, PATIENTLY).toBe(asking.length)
  await page.getByRole('link', { name: 'Inbox', exact: true }).click()
  await expect.poll(() => page.getByText('Which colour?').count(), PATIENTLY).toBe(asking.length)
  const inInbox = await leaveBy(page.locator('main a[href^="#/runs/"]').last())
  await page.getByRole('region', { name: 'Timeline' }).waitFor()
  await page.goBack()
  await expect.poll(place, PATIENTLY).toEqual(inInbox)
})

it('retries the ticked runs once through a lost reply and a reload, and resends unknown calls only by choice', async () => {
  const client = tenant('retry')
  const call = (path: string, more: object) => ({
    type: 'compute',
    protocol: 'http_request',
    with: { url: service.url + path, ...more },
  })
  service.on('/ship', () => reply(400))
  const held = service.hold('/charge')
  service.on('/stock', () => held.arrived().then(() => reply(400)))
  const branches = { charge: call('/charge', { body: {} }), stock: call('/stock', { idempotent: true }) }
  await client.publish('workflows', chain('ship', { ship: call('/ship', { idempotent: true }) }))
  await client.publish('workflows', chain('pay', { both: { type: 'parallel', branches } }))
  const [ticked, other, unsure] = await Promise.all(['ship', 'ship', 'pay'].map((name) => client.run(name)))
  held.release()
  await listed(client, 'failed', 3)

  const page = await client.open('/runs')
  const dialog = page.getByRole('dialog')
  for (const run of [ticked, unsure]) await rowOf(page, run).getByRole('checkbox').press('Space')
  await button(page, 'Retry…').press('Enter')
  // The second half of a double click that opened the dialog may land on anything in it.
  const resend = dialog.getByLabel('Resend calls of unknown outcome')
  await resend.dispatchEvent('click', { detail: 2 })
  expect(await resend.isChecked()).toBe(false)
  await page.route('**/v1/batches', (route) => route.fetch().then(() => route.abort()))
  await button(dialog, 'Retry 2 runs').dblclick()
  await dialog.getByText('no answer came').waitFor()
  await expect.poll(() => service.callsTo('/ship').length, PATIENTLY).toBe(3)
  expect((await client.settled(ticked.id)).status).toBe('failed')
  await listed(client, 'failed', 3)
  await page.unrouteAll()
  await page.reload()
  await button(page, 'Details').click()
  await button(dialog, 'Send again').click()
  await dialog.getByText('1 of 2 runs retried, 1 refused', { exact: true }).waitFor()
  expect(await dialog.getByRole('listitem').innerText()).toMatch(new RegExp(`${unsure.id}\\s+outcome_unknown one of`))
  expect(await scan(page)).toEqual([])
  expect([service.callsTo('/ship').length, service.callsTo('/charge').length]).toEqual([3, 1])
  expect((await client.events(other.id)).filter(({ type }) => type === 'run.failed')).toHaveLength(1)

  await page.reload()
  await page.getByText('1 of 2 runs retried, 1 refused').waitFor()
  service.on('/stock', () => ({}))
  await rowOf(page, unsure).getByRole('checkbox').check()
  await button(page, 'Retry…').click()
  await dialog.getByLabel('Resend calls of unknown outcome').check()
  await button(dialog, 'Retry 1 run').click()
  await rowOf(page, unsure).getByText('completed').waitFor()
  expect(service.callsTo('/charge')).toHaveLength(2)
})

it('migrates and cancels all that matched at the count, beyond the rows shown, and none that came later', async () => {
  const client = tenant('all')
  const nodes = { hold: { type: 'wait', signal: 'go' } }
  await client.publish('workflows', chain('hold', nodes))
  const start = (shop: string) => client.run('hold', {}, { labels: { shop } })
  const [answered, counted, elsewhere] = await Promise.all(['a', 'a', 'b'].map(start))
  const { version } = await client.publish('workflows', chain('hold', nodes, { output: 'new' }))
  await listed(client, 'waiting', 3)
  const created_at = new Date().toISOString()
  await client.feed(Array.from({ length: 50 }, (_, index) => madeUpRun(index, { labels: { shop: 'a' }, created_at })))
  const now = (runs, member: string) => Promise.all(runs.map(async ({ id }) => (await client.settled(id))[member]))

  const page = await client.open('/runs?label=shop:a')
  const dialog = page.getByRole('dialog')
  await page.getByLabel('All that match').check()
  await button(page, 'Migrate…').click()
  await dialog.getByRole('combobox').selectOption(version)
  await button(dialog, 'Migrate 2 runs').click()
  await dialog.getByText('2 of 2 runs migrated', { exact: true }).waitFor()
  expect(await now([answered, counted, elsewhere], 'version')).toEqual([version, version, elsewhere.version])
  await page.keyboard.press('Escape')

  await page.getByLabel('All that match').check()
  await button(page, 'Cancel…').click()
  await dialog.getByText('2 of hold').waitFor()
  await client.post(`/v1/runs/${answered.id}/signals`, { name: 'go' })
  await listed(client, 'waiting', 2)
  const late = await start('a')
  await listed(client, 'waiting', 3)
  await button(dialog, 'Cancel 2 runs').click()
  await dialog.getByText('Left alone: 1 run').waitFor()
  expect(await now([answered, counted, elsewhere, late], 'status')).toEqual([
    'completed',
    'cancelled',
    'waiting',
    'waiting',
  ])
})

it('fits a phone with its header, and has no serious accessibility fault', async () => {
  const client = tenant('a-tenant-with-a-long-name')
  const long = 'long'.repeat(15)
  const facts = { workflow: long, user_id: long, error_code: long, labels: { note: long }, parent_id: 'run_x' }
  await client.feed([madeUpRun(0, { ...facts, status: 'failed' }), madeUpRun(1, { status: 'compensating' })])
  const page = await client.open('/runs?created_after=2025-01-01', { ...PHONE, colorScheme: 'dark' })
  await page.getByLabel('Select every run shown').check()
  const rightEdges = `[...document.querySelectorAll('.masthead :is(a, button, .tenant)')].map((each) => each.getBoundingClientRect().right)`
  expect(Math.max(...(await page.evaluate<number[]>(rightEdges)))).toBeLessThanOrEqual(PHONE.viewport.width)
  expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true)
  expect(await scan(page)).toEqual([])
  await button(page, 'Retry…').click()
  await button(page, 'Retry 1 run').waitFor()
  expect(await scan(page)).toEqual([])
  await page.keyboard.press('Escape')
  await expect.poll(() => page.evaluate('document.activeElement.textContent')).toBe('Retry…')
})
