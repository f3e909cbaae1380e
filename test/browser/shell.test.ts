import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, scan, startBrowser } from '../support/browser.ts'
import { type Rondo, startRondo } from '../support/server.ts'

let rondo: Rondo
let browser: Browser

beforeAll(async () => {
  rondo = await startRondo({ assets: true, vars: { API_KEYS: { 'open-sesame': { tenant: 'acme', access: 'admin' } } } })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop()]))

it('is served under a strict policy, and leaves other paths to the API', async () => {
  const policy = (await rondo.get('/')).headers.get('content-security-policy')
  expect(policy).toContain("default-src 'none'")
  expect(policy).not.toMatch(/unsafe|\*|https?:|data:/)
  expect((await rondo.get('/health')).body).toEqual({ status: 'ok' })
  for (const path of ['/runs', '/_headers', '/assets/gone.js'])
    expect(await rondo.get(path)).toMatchObject({ status: 404, body: { code: 'not_found' } })
})

it('asks for an API key, turns down a wrong one, and keeps the right one for the tab', async () => {
  const page = await browser.open('/runs?status=failed')
  await page.getByLabel('API key').fill('guess')
  await page.keyboard.press('Enter')
  await page.getByRole('alert').getByText('the API key is not known').waitFor()
  expect(await scan(page)).toEqual([])

  await page.getByLabel('API key').fill('open-sesame')
  await page.keyboard.press('Enter')
  await page.getByText('No runs match').waitFor()
  await page.reload()
  await page.getByText('No runs match').waitFor()
  await page.getByRole('banner').getByText('Tenant acme').waitFor()
  for (const width of [730, 360]) {
    await page.setViewportSize({ width, height: 740 })
    const isWhole = (element) => element.scrollWidth <= element.clientWidth
    for (const part of await page.locator('header, header nav, .tenant').all())
      expect(await part.evaluate(isWhole)).toBe(true)
  }
  await page.getByRole('button', { name: 'Forget key' }).click()
  await page.getByLabel('API key').waitFor()
})

it('says when the server is down, and catches up when it is back', async () => {
  const page = await browser.open('/runs')
  await page.getByLabel('API key').fill('open-sesame')
  await page.keyboard.press('Enter')
  await page.getByText('No runs yet').waitFor()
  await rondo.kill()
  const notice = page.getByText('No connection to the server')
  await notice.waitFor()
  expect(await scan(page)).toEqual([])
  await rondo.restart()
  await notice.waitFor({ state: 'hidden' })
  await expect.poll(() => page.getByRole('alert').count()).toBe(0)
})

it('loads a screen that was first opened while the server was down, once it is back', async () => {
  const page = await browser.open('/runs')
  await page.getByLabel('API key').fill('open-sesame')
  await page.keyboard.press('Enter')
  await page.getByText('No runs yet').waitFor()
  await rondo.kill()
  await page.getByText('No connection to the server').waitFor()
  await page.getByRole('link', { name: 'Usage' }).click()
  await page.getByText('This screen will load when the server is back').waitFor()
  await rondo.restart()
  await page.getByRole('heading', { name: 'Usage', exact: true }).waitFor()
})

it('follows the system theme until another is chosen, and remembers the choice', async () => {
  const page = await browser.open('/nowhere', { colorScheme: 'dark' })
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
  await page.getByText('No such page').waitFor()
  const dark = await background()
  expect(await scan(page)).toEqual([])
  await page.getByRole('button', { name: 'Switch to light' }).click()
  await page.reload()
  await page.getByRole('button', { name: 'Theme: light' }).waitFor()
  expect(await background()).not.toBe(dark)
})
