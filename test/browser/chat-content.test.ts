import { readFile } from 'node:fs/promises'
import type { Page } from 'playwright-core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, startBrowser } from '../support/browser.ts'
import { button, replies, say, sent } from '../support/chat-page.ts'
import { createClient } from '../support/client.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)

/** The model's next answers: how each finishes, and its deltas. It pauses at a promise. */
const answers: [finish: string, ...deltas: object[]][] = []
const calling = (name: string) => ({ tool_calls: [{ id: name, index: 0, function: { name, arguments: '{}' } }] })

let service: Awaited<ReturnType<typeof startService>>
let rondo: Rondo
let browser: Browser
beforeAll(async () => {
  service = await startService({
    async '/v1/chat/completions'(_call, response) {
      const [finish_reason, ...deltas] = answers.shift()
      const send = (choice: object) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`)
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      for (const delta of deltas) await (delta instanceof Promise ? delta : send({ delta }))
      send({ delta: {}, finish_reason })
      response.end('data: [DONE]\n\n')
    },
    '/chart': (_call, response) =>
      void response
        .writeHead(200, { 'content-type': 'image/png', 'content-disposition': 'attachment; filename=chart.png' })
        .end(PNG),
  })
  const API_KEYS = {
    'acme-key-1': { tenant: 'acme', access: 'admin' },
    'globex-key': { tenant: 'globex', access: 'run' },
  }
  rondo = await startRondo({
    assets: true,
    vars: { API_KEYS, MODEL: 'openai:scripted', OPENAI_BASE_URL: `${service.url}/v1` },
  })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), service?.stop()]))

const acme = () => createClient(rondo.url, 'acme-key-1')

async function useKey(page: Page, key: string) {
  await page.evaluate(`sessionStorage.setItem('rondo.apiKey', '${key}')`)
  await page.reload()
  return page
}

it('renders Markdown safely, folds reasoning away, and marks what was cut off', async () => {
  const thought = Promise.withResolvers<void>()
  const content = `# Plan\n\n**Bold** [safe](https://example.com/a) [inward](#/inbox) ![pixel](https://example.com/p.png)\n\n- [x] done\n\n| ${'Wide | '.repeat(12)}\n|${'-|'.repeat(12)}\n\nAnd th`
  answers.push(
    ['length', { reasoning_content: 'Let me think.' }, thought.promise, { content }],
    ['content_filter', { content: 'en' }],
  )
  const page = await useKey(await browser.open('/chat', PHONE), 'acme-key-1')
  await say(page, '**Plan** it')
  await page.getByText('Reasoning…').click()
  await page.getByText('Let me think.').waitFor()
  thought.resolve()
  await page.getByText('cut off: it reached the length limit').waitFor()
  await say(page, 'Go on')
  await page.getByText("cut off: the provider's content filter").waitFor()

  await page.reload()
  await page.getByRole('heading', { name: 'Plan' }).waitFor()
  expect(await sent(page)).toEqual(['**Plan** it', 'Go on'])
  expect(await page.locator('.markdown a').allTextContents()).toEqual(['safe', 'Image: pixel'])
  expect(await page.locator('.markdown :is(strong, table, img)').count()).toBe(2)
  expect(await page.getByText('Let me think.').isVisible()).toBe(false)
  await page.getByText('Reasoning').press('Enter')
  await page.getByText('Let me think.').waitFor()
  expect(await scan(page)).toEqual([])
  expect(await page.locator('.chat-scroller').evaluate((log) => log.scrollWidth - log.clientWidth)).toBe(0)
})

it("attaches files, shows and downloads them and a tool's, and marks a call that was not approved", async () => {
  const tool = (name: string, more = {}) =>
    acme().publish('protocols', {
      name,
      description: name,
      http: { method: 'GET', url: `${service.url}/chart` },
      ...more,
    })
  await Promise.all([tool('chart'), tool('refund', { approval: true })])
  await acme().publish('roles', {
    name: 'assistant',
    description: 'Helps.',
    instructions: 'Help.',
    tools: ['chart', 'refund'],
  })
  answers.push(['tool_calls', calling('chart')], ['tool_calls', calling('refund')], ['stop', { content: 'No refund.' }])
  const page = await useKey(await browser.open('/chat'), 'acme-key-1')
  await expect.poll(() => button(page, 'Attach').isEnabled()).toBe(true)
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Attach').press('Enter')])
  await chooser.setFiles([
    { name: 'photo.png', mimeType: 'image/png', buffer: PNG },
    { name: 'wrong.txt', mimeType: 'text/plain', buffer: Buffer.from('Wrong') },
    { name: 'logo.svg', mimeType: 'image/svg+xml', buffer: Buffer.from('<svg/>') },
  ])
  await button(page, /^Remove logo.svg/).waitFor()
  await page.reload()
  await button(page, /^Remove wrong.txt/).click()
  await say(page, 'Chart it, and refund')
  await button(page, 'Reject').click()
  await page.getByText('No refund.').waitFor()
  await button(page, 'Stop').waitFor({ state: 'detached' })
  expect(await page.locator('.tool-call summary').allTextContents()).toEqual(['chart completed', 'refund not approved'])

  const pictures = () =>
    page.locator('.chat-log img').evaluateAll((all) => all.map((img: HTMLImageElement) => [img.alt, img.naturalWidth]))
  await expect.poll(pictures).toEqual([
    ['photo.png', 1],
    ['chart.png', 1],
  ])
  expect(await button(page, /^Download/).count()).toBe(3)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, /^Download logo.svg/).click()])
  expect([download.suggestedFilename(), await readFile(await download.path(), 'utf8')]).toEqual(['logo.svg', '<svg/>'])
  expect(await scan(page)).toEqual([])
})

it('opens a booking that the first release kept in the browser, and shows another tenant none of it', async () => {
  const offers = [{ id: 'assam', name: 'Assam', price: { value: '3.00', currency: 'EUR' } }]
  const nodes = { offer: { type: 'reply', value: { offers } }, choice: { type: 'wait', signal: 'select' } }
  const intents = [{ domain: 'tea', operation: 'search' }]
  await acme().publish('workflows', chain('tea_room', nodes, { intents, state: { offers: { default: offers } } }))
  const request = { ...intents[0], context: { conversation_id: 'old' } }
  const { body: result } = await acme().post('/v1/intents', request)
  await createClient(rondo.url, 'globex-key').post('/v1/intents', { query: 'Book me a cab', context: request.context })
  const kept = {
    'rondo.chats': JSON.stringify([{ id: 'old', title: 'Some tea' }]),
    'rondo.chat.old': JSON.stringify([{ key: 'k', at: new Date().toISOString(), said: 'Some tea', request, result }]),
  }
  const page = await browser.open('/chat')
  await page.evaluate(`Object.assign(localStorage, ${JSON.stringify(kept)})`)
  await useKey(page, 'acme-key-1')
  await page.getByLabel('Chats').selectOption({ label: 'Some tea' })
  await button(page, /^Assam/).click()
  await page.getByRole('heading', { name: 'Ended' }).waitFor()
  await expect.poll(() => sent(page)).toEqual(['Some tea', 'Pick Assam'])
  expect((await replies(page))[0]).toBe('Found 1 offer.')
  await page.getByRole('textbox', { name: 'Message' }).fill('A private draft')

  await useKey(page, 'globex-key')
  await page.getByText('Where from, and where to?').waitFor()
  await page.waitForLoadState('networkidle')
  expect(await sent(page)).toEqual(['Book me a cab'])
  expect(await page.getByRole('option').allTextContents()).toEqual(['Book me a cab'])
  expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('')
})
