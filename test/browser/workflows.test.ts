import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, scan, startBrowser } from '../support/browser.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { button, editor, write } from '../support/workflow-page.ts'

let rondo: Rondo
let browser: Browser

beforeAll(async () => {
  rondo = await startRondo({ assets: true })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop()]))

async function startedRun(page: Page) {
  await button(page, 'Start run').click()
  await page.waitForURL(/#\/runs\/./)
  return rondo.settled(page.url().replace(/.*#\/runs\/|\?.*/g, ''))
}

const ECHO = `name: echo
input: { type: object, required: [word], properties: { word: { type: string } } }
nodes:
  say: { type: transform, value: "\${ input.word }" }
edges:
  - { from: start, to: say }
output: "\${ outputs.say }"
`

it('lists the workflows, and draws one', async () => {
  const page = await browser.open('/workflows')
  await page.getByRole('link', { name: 'mobility' }).waitFor()
  expect(await scan(page)).toEqual([])
  await page.getByLabel('Filter workflows').fill('code_rev')
  await page.getByRole('link', { name: 'mobility' }).waitFor({ state: 'detached' })
  await page.getByRole('link', { name: 'code_review' }).click()
  await page.getByText('No problems.').waitFor()
  await page.getByRole('region', { name: 'Graph' }).getByText('findings', { exact: true }).waitFor()
  await page.getByText('Give diff, or diff_url.').waitFor()
  expect(await scan(page)).toEqual([])
  await page.goto(`${rondo.url}/#/workflows/nothing`)
  await page.getByText('There is no workflow named nothing').waitFor()
})

it('shows mistakes in place, keeps edits over a reload, publishes, and starts a run', async () => {
  const page = await browser.open('/workflows')
  await page.getByRole('link', { name: 'New workflow' }).click()
  await write(page, ECHO.replace('to: say', 'to: sey'))
  await page.reload()
  await page.getByRole('button', { name: /line 6.*Did you mean "say"/ }).click()
  await expect.poll(() => page.locator('.cm-lintRange-error').allTextContents()).toEqual(['say', 'to: sey'])
  expect(await button(page, 'Publish').isDisabled()).toBe(true)
  expect(await scan(page)).toEqual([])

  await write(page, ECHO.replace(/type: transform.*/, 'type: compute, protocol: geocod }'))
  await page.getByRole('button', { name: /line 4.*Did you mean "geocode"/ }).waitFor()

  await write(page, ECHO)
  await page.getByRole('region', { name: 'Graph' }).getByText('say', { exact: true }).waitFor()
  await button(page, 'Publish').click()
  await page.getByLabel('word').fill('first')
  expect((await rondo.get('/v1/workflows/echo')).body.source).toBe(ECHO)

  await write(page, ECHO.replace('input.word }', 'input.word }!'))
  await button(page, 'Publish').click()
  await page.getByText('Published.', { exact: true }).waitFor()
  expect(await startedRun(page)).toMatchObject({ workflow: 'echo', output: 'first!' })
})

it('underlines a misspelt field, leads the keyboard to it, and publishes all the same', async () => {
  // It has no name of its own, and only the server knows what `geocode` takes.
  const source = `input: { type: object, properties: { amount: { type: number } } }
nodes:
  pay: { type: transform, value: "Pay \${ string(input.amout+1) } now" }
  find: { type: compute, protocol: geocode, with: { nam: Pune } }
edges:
  - { from: start, to: [pay, find] }
`
  await rondo.put('/v1/workflows/warned', ECHO.replace('name: echo\n', ''))
  const page = await browser.open('/workflows/warned')
  await write(page, source)
  await page.getByRole('button', { name: /^warning, line 4.*Did you mean "name"/ }).waitFor()
  await expect
    .poll(() => page.locator('.cm-lintRange-warning').allTextContents())
    .toEqual(expect.arrayContaining(['amout', 'nam: Pune']))
  expect(await scan(page)).toEqual([])
  await button(page, 'Publish').click()
  await page.getByText('Published.', { exact: true }).waitFor()
  expect((await rondo.get('/v1/workflows/warned')).body.source).toBe(source)

  await editor(page).press('Tab')
  expect(await page.locator('button:focus').textContent()).toMatch(/^warning, line 3.*Did you mean "amount"/)
  await page.keyboard.press('Enter')
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'n']) await page.keyboard.press(key)
  await page.getByRole('button', { name: /line 3/ }).waitFor({ state: 'detached' })
  expect(await editor(page).textContent()).toContain('input.amount+1')
})

it('edits a source that has no name, and discards the edit', async () => {
  await rondo.put('/v1/workflows/nameless', ECHO.replace('name: echo\n', ''))
  const page = await browser.open('/workflows/nameless')
  page.on('dialog', (dialog) => dialog.accept())
  await page.getByText('No problems.').waitFor()
  await write(page, 'nodes: [')
  await page.getByText('As it last compiled').waitFor()
  await button(page, 'Discard').click()
  await page.getByText('No problems.').waitFor()
  expect(await editor(page).textContent()).toContain('outputs.say')
})

it('lays out a source that a program sent as one line', async () => {
  const nodes = { say: { type: 'transform', value: 1 } }
  await rondo.publish('workflows', { name: 'flat', nodes, edges: [{ from: 'start', to: 'say' }] })
  const page = await browser.open('/workflows/flat')
  await page.getByText('No problems.').waitFor()
  expect((await page.locator('.cm-line').allTextContents()).slice(0, 2)).toEqual(['{', '  "name": "flat",'])
  expect(await button(page, 'Publish').isDisabled()).toBe(true)
})

it('makes a form from the input schema, with each fault beside its field', async () => {
  const properties = {
    guest: { type: 'string', description: 'As on the passport.' },
    nights: { type: 'integer', minimum: 1, default: 2 },
    room: { enum: ['single', 'double'] },
    breakfast: { type: 'boolean', default: false },
    wishes: { type: 'array', items: { type: 'string' } },
    card: { $ref: '#/$defs/card' },
    extra: {},
  }
  const card = { type: 'object', required: ['holder'], properties: { holder: { type: 'string' } } }
  await rondo.publish('workflows', {
    name: 'stay',
    input: { type: 'object', required: ['guest'], properties, $defs: { card } },
    nodes: { rest: { type: 'transform' } },
    edges: [{ from: 'start', to: 'rest' }],
  })
  const page = await browser.open('/workflows/stay')
  const field = (name: string) => page.getByLabel(name, { exact: true })
  const faulty = () => page.locator('.form-field:has([aria-invalid=true]) label').allTextContents()
  await field('extra').fill('{')
  await button(page, 'Start run').click()
  await expect.poll(faulty).toEqual(['guest', 'extra'])
  await page.keyboard.type('Asha')
  await field('extra').fill('[null]')
  await field('nights').fill('0')
  await expect.poll(faulty).toEqual(['nights'])
  await field('room').selectOption('double')
  await field('breakfast').check()
  for (const [index, wish] of ['noise', 'a view'].entries()) {
    await button(page, 'Add to wishes').click()
    await field(`wishes ${index + 1}`).fill(wish)
  }
  await button(page, 'Remove wishes 1').click()
  expect(await scan(page)).toEqual([])

  await field('nights').fill('3')
  const input = { guest: 'Asha', nights: 3, room: 'double', breakfast: true, wishes: ['a view'], extra: [null] }
  await button(page, 'Edit as JSON').click()
  expect(JSON.parse(await field('Input').inputValue())).toEqual(input)
  await field('Input').fill(JSON.stringify({ ...input, unlisted: 1 }))
  await button(page, 'Edit as a form').click()
  await page.getByText('The form cannot show this JSON').waitFor()
  await field('Input').fill(JSON.stringify(input))
  await button(page, 'Edit as a form').click()
  await field('holder').fill('A. Rao')
  expect((await startedRun(page)).input).toEqual({ ...input, card: { holder: 'A. Rao' } })
})
