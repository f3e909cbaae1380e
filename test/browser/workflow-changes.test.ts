import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, startBrowser } from '../support/browser.ts'
import { type Client, createClient } from '../support/client.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { button, editor, write } from '../support/workflow-page.ts'

let rondo: Rondo
let acme: Client
let browser: Browser

const API_KEYS = {
  'acme-admin': { tenant: 'acme', access: 'admin' },
  'acme-runner': { tenant: 'acme', access: 'run' },
  'globex-admin': { tenant: 'globex', access: 'admin' },
}

beforeAll(async () => {
  rondo = await startRondo({ assets: true, vars: { API_KEYS } })
  acme = createClient(rondo.url, 'acme-admin')
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop()]))

const saying = (name: string, word: string) => `name: ${name}
input: { type: object, properties: { note: { type: string } } }
nodes:
  say:
    type: transform
    value: ${word}
edges:
  - { from: start, to: say }
`

const publish = (name: string, word: string) => acme.publish('workflows', saying(name, word))
const sourceOf = async (name: string) => (await acme.get(`/v1/workflows/${name}`)).body.source
const shows = (page: Page, text: string) => editor(page).getByText(text).waitFor()
const published = (page: Page) => page.getByText('Published.', { exact: true }).waitFor()
const changes = (page: Page, name: string | RegExp) =>
  expect.poll(() => page.getByRole('region', { name }).locator('ins, del').allTextContents())
const fits = (page: Page) => page.evaluate('document.documentElement.scrollWidth <= innerWidth')

async function signIn(page: Page, key = 'acme-admin') {
  await page.getByLabel('API key').fill(key)
  await page.keyboard.press('Enter')
  await page.getByRole('heading', { level: 1 }).filter({ hasNotText: 'API key' }).waitFor()
  return page
}

async function switchKey(page: Page, key: string) {
  await button(page, 'Forget key').click()
  await signIn(page, key)
}

const open = async (route: string, options = {}) => signIn(await browser.open(route, options))

async function anotherTab(page: Page, route: string) {
  const tab = await page.context().newPage()
  await tab.goto(`${rondo.url}/#${route}`)
  return signIn(tab)
}

/** Lets requests of one method reach the server, and from the first of them on loses every reply. */
async function loseReplies(page: Page, method: string, path: string) {
  let isLosing = false
  await page.route(`**/v1/${path}`, async (route) => {
    isLosing ||= route.request().method() === method
    if (!isLosing) return route.continue()
    await route.fetch()
    await route.abort()
  })
  return async () => {
    await page.getByRole('alert').getByText('The server cannot be reached.').first().waitFor()
    await page.unrouteAll({ behavior: 'wait' })
  }
}

it('shows the second publisher the difference, even for a draft from a closed tab', async () => {
  await publish('shared', 'first')
  const closed = await open('/workflows/shared')
  await write(closed, saying('shared', 'mine'))
  await closed.getByText('Unpublished changes').waitFor()
  await closed.close()
  await publish('shared', 'theirs')
  const page = await anotherTab(closed, '/workflows/shared')
  await page.getByText('The workflow has changed since they began.').waitFor()
  await button(page, 'Publish').click()
  await changes(page, 'What changed meanwhile').toEqual(['6−    value: first', '6+    value: theirs'])
  await changes(page, /publishing yours/).toEqual(['6−    value: theirs', '6+    value: mine'])
  expect(await scan(page)).toEqual([])
  await button(page, 'Keep editing').click()
  await shows(page, 'mine')
  expect(await sourceOf('shared')).toContain('theirs')

  // The choice holds only for what was shown, down to a comment.
  await button(page, 'Publish').click()
  await page.getByRole('dialog').waitFor()
  await publish('shared', 'theirs # noted')
  await button(page, 'Replace it with mine').click()
  await changes(page, /publishing yours/).toEqual(['6−    value: theirs # noted', '6+    value: mine'])

  // The other gets in between the console's last look and its request.
  await page.route('**/v1/workflows/shared', async (route) => {
    if (route.request().method() === 'PUT') await publish('shared', 'quicker')
    await route.continue()
  })
  await button(page, 'Replace it with mine').click()
  await changes(page, /publishing yours/).toEqual(['6−    value: quicker', '6+    value: mine'])
  await page.unrouteAll({ behavior: 'wait' })
  await button(page, 'Replace it with mine').click()
  await published(page)
  expect(await sourceOf('shared')).toBe(saying('shared', 'mine'))
})

it('asks before publishing over a name that is taken, deleted, or no longer the bundled one', async () => {
  const page = await open('/workflows/_new', PHONE)
  await write(page, saying('taken', 'mine'))
  await page.route('**/v1/workflows/taken', async (route) => {
    if (route.request().method() === 'PUT') await publish('taken', 'theirs')
    await route.continue()
  })
  await button(page, 'Publish').click()
  await page.getByRole('dialog', { name: 'There is already a workflow named taken' }).waitFor()
  expect(await fits(page)).toBe(true)
  await page.unrouteAll({ behavior: 'wait' })
  await button(page, 'Replace it with mine').click()
  await page.getByRole('heading', { name: 'taken', exact: true }).waitFor()

  await write(page, saying('taken', 'again'))
  await acme.delete('/v1/workflows/taken')
  await page.getByRole('link', { name: 'Workflows' }).click()
  await page.locator('section', { hasText: 'Not published' }).getByRole('link', { name: 'taken' }).click()
  await button(page, 'Publish').click()
  await page.getByRole('dialog', { name: /taken has been deleted/ }).waitFor()
  await button(page, 'Publish it again').click()
  await published(page)
  expect(await sourceOf('taken')).toContain('again')

  await page.goto(`${rondo.url}/#/workflows/code_review`)
  await page.getByText('bundled', { exact: true }).waitFor()
  await write(page, saying('code_review', 'mine'))
  await publish('code_review', 'theirs')
  await button(page, 'Publish').click()
  await changes(page, /publishing yours/).toEqual(['6−    value: theirs', '6+    value: mine'])
})

it('has no conflict with its own publish, and starts one run, when replies are lost', async () => {
  await publish('lossy', 'first')
  const page = await open('/workflows/lossy')
  await write(page, saying('lossy', 'second'))
  await loseReplies(page, 'PUT', 'workflows/lossy')
  await button(page, 'Publish').click()
  await page.getByRole('alert').getByText('The server cannot be reached.').first().waitFor()
  await write(page, saying('lossy', 'third'))
  await page.unrouteAll({ behavior: 'wait' })
  expect(await sourceOf('lossy')).toContain('second')
  await button(page, 'Publish').click()
  await published(page)

  await write(page, saying('lossy', 'fourth'))
  await page.route('**/v1/workflows/lossy', (route) =>
    route.request().method() === 'PUT' ? route.fetch().then(() => route.abort()) : route.continue(),
  )
  await button(page, 'Publish').click()
  await published(page)
  expect(await sourceOf('lossy')).toContain('fourth')

  const started = new Set<string>()
  await page.route('**/v1/runs', async (route) => {
    const response = await route.fetch()
    started.add((await response.json()).id)
    await route.abort()
  })
  await page.getByLabel('note').fill('once')
  await button(page, 'Start run').click()
  await page.getByRole('alert').getByText('The server cannot be reached.').first().waitFor()
  await page.unrouteAll({ behavior: 'wait' })
  await page.reload()
  expect(await page.getByLabel('note').inputValue()).toBe('once')
  await button(page, 'Start run').dblclick()
  await page.waitForURL(/#\/runs\/./)
  expect([...started]).toEqual([page.url().replace(/.*#\/runs\/|\?.*/g, '')])
  await page.getByText('An earlier try got no reply').waitFor()

  // The same input after an answer is another run. A new version between two tries does not make a third.
  await page.goBack()
  await page.getByLabel('note').fill('once')
  const mend = await loseReplies(page, 'POST', 'runs')
  await button(page, 'Start run').click()
  await mend()
  await publish('lossy', 'fifth')
  await page.reload()
  await button(page, 'Start run').click()
  await page.getByText('Your earlier try did start a run').waitFor()
  await expect.poll(async () => (await acme.get('/v1/runs?workflow=lossy')).body.items.length).toBe(2)
})

it('keeps drafts by tenant, and shows one without a tenant only to whoever claims it', async () => {
  const page = await open('/workflows/_new')
  await write(page, saying('plan', 'secret'))
  await page.evaluate(`sessionStorage.setItem('rondo.unsaved._new', 'name: left_behind')`)
  await switchKey(page, 'globex-admin')
  await shows(page, 'Who to greet')
  await button(page, 'Open it as a draft of globex').waitFor()
  expect(await editor(page).textContent()).not.toMatch(/secret|left_behind/)
  await page.getByRole('link', { name: 'Workflows' }).click()
  await page.getByRole('link', { name: 'mobility' }).waitFor()
  expect(await page.getByText('draft', { exact: true }).count()).toBe(0)

  await switchKey(page, 'acme-runner')
  await page.getByRole('listitem').filter({ hasText: 'draft' }).getByRole('link', { name: 'Untitled' }).click()
  await shows(page, 'secret')
  expect(await button(page, 'Publish').isDisabled()).toBe(true)
  await button(page, 'Open it as a draft of acme').click()
  await shows(page, 'left_behind')
  await button(page, 'Open that draft').click()
  await shows(page, 'secret')
})

it('keeps the text of each of two tabs on one workflow', async () => {
  await publish('twice', 'first')
  const one = await open('/workflows/twice')
  await write(one, saying('twice', 'left'))
  const two = await anotherTab(one, '/workflows/twice')
  await shows(two, 'left')
  await write(two, saying('twice', 'right'))
  await button(two, 'Open that draft').waitFor()
  await Promise.all([one.reload(), two.reload()])
  await Promise.all([shows(one, 'left'), shows(two, 'right')])
  await one.close()
  await button(two, 'Publish').click()
  await published(two)
  await two.getByRole('link', { name: 'Workflows' }).click()
  await two.getByRole('listitem').filter({ hasText: 'draft' }).getByRole('link', { name: 'twice' }).click()
  await shows(two, 'left')
  await two.getByText('The workflow has changed since they began.').waitFor()
})

it('lists versions, compares any two, and rolls back once and only from what was shown', async () => {
  const versions: string[] = []
  for (const word of ['one', 'two', '<b>three</b>']) versions.unshift((await publish('aged', word)).version)
  const [third = '', , first = ''] = versions
  const page = await open('/workflows/aged', PHONE)
  await page.getByRole('link', { name: 'Versions' }).press('Enter')
  await changes(page, /^From/).toEqual(['6−    value: two', '6+    value: <b>three</b>'])
  const list = page.getByRole('navigation', { name: 'Versions' })
  expect(await list.locator('a:has(time) .mono').allTextContents()).toEqual(versions.map((each) => each.slice(0, 8)))
  expect(await page.getByRole('link', { name: 'Its runs' }).getAttribute('href')).toBe('#/runs?workflow=aged')
  await list.getByRole('link').last().press('Enter')
  await page.getByLabel('Compare with').selectOption(third)
  expect(page.url()).toContain(`?version=${first}&from=${third}`)
  await page.reload()
  await changes(page, /^From/).toEqual(['6−    value: <b>three</b>', '6+    value: one'])
  expect(await scan(page)).toEqual([])
  expect(await fits(page)).toBe(true)

  await button(page, 'Roll back to this…').press('Enter')
  await publish('aged', 'four')
  await button(page, 'Roll back').press('Enter')
  await page.getByText('Someone has changed this workflow meanwhile').waitFor()
  expect(await sourceOf('aged')).toContain('four')
  await expect.poll(() => list.locator('a').count()).toBe(4)
  await page.keyboard.press('Escape')

  await button(page, 'Roll back to this…').click()
  await changes(page, 'What rolling back changes').toEqual(['6−    value: four', '6+    value: one'])
  const mend = await loseReplies(page, 'POST', 'workflows/aged/rollback')
  await button(page, 'Roll back').click()
  await mend()
  expect(await sourceOf('aged')).toBe(saying('aged', 'one'))
  await publish('aged', 'five')
  await button(page, 'Roll back').click()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  expect(await sourceOf('aged')).toContain('five')

  await switchKey(page, 'acme-runner')
  await changes(page, /^From/).toHaveLength(2)
  for (const name of ['Roll back to this…', 'Delete…']) expect(await button(page, name).isDisabled()).toBe(true)
})

it('says what follows a deletion, and deletes only what was shown', async () => {
  const page = await open(`/workflows/doomed?version=${(await publish('doomed', 'one')).version}`)
  await button(page, 'Delete…').click()
  await page.getByText(/No new run of it can start.*Runs under way go on/).waitFor()
  expect(await scan(page)).toEqual([])
  await publish('doomed', 'two')
  await button(page, 'Delete all versions').click()
  await page.getByText('Someone has changed this workflow meanwhile').waitFor()
  await expect.poll(() => page.locator('.version-list a').count()).toBe(2)
  await button(page, 'Close').click()
  await button(page, 'Delete…').click()
  await button(page, 'Delete all versions').dblclick()
  await page.waitForURL(/#\/workflows$/)
  expect((await acme.get('/v1/workflows/doomed')).status).toBe(404)

  await page.goto(`${rondo.url}/#/workflows/site_check?version=${(await publish('site_check', 'own')).version}`)
  await button(page, 'Delete…').click()
  await page.getByText('The bundled workflow of this name comes back').waitFor()
  const mend = await loseReplies(page, 'DELETE', 'workflows/site_check')
  await button(page, 'Delete all versions').click()
  await mend()
  await button(page, 'Delete all versions').click()
  await editor(page).waitFor()
  await page.getByText('bundled', { exact: true }).waitFor()
})
