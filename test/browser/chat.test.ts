import type { Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { joinSandbox } from '../../src/cli/dev/sandbox.ts'
import { type Browser, scan, setHidden, startBrowser, watchStreams } from '../support/browser.ts'
import { type Sandbox, startSandbox } from '../support/sandbox.ts'
import { forever, type ScriptedModel, startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
const replies = (page: Page) => page.locator('.bubble-assistant p').allTextContents()

async function say(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text)
  await button(page, 'Send').click()
}

describe('without a model', () => {
  let sandbox: Sandbox
  let rondo: Rondo
  let browser: Browser
  beforeAll(async () => {
    sandbox = await startSandbox()
    rondo = await startRondo({ assets: true })
    // The window is also the time that sellers have on a busy machine.
    await rondo.restart({ vars: { ...(await joinSandbox(sandbox.url, rondo.url)), BECKN_SEARCH_WINDOW: '4s' } })
    browser = await startBrowser(rondo.url)
  })
  afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), sandbox?.stop()]))

  it('books on the sandbox and cancels, ordering once despite a reload', async () => {
    const confirms = async () => (await sandbox.requests({ action: 'confirm' })).length
    const page = await browser.open('/chat')
    await page.getByText('The assistant needs a model').waitFor()
    expect(await scan(page)).toEqual([])

    await button(page, 'Book me a cab from MG Road to the airport').click()
    await page.getByText('Sandbox: nothing real is booked').waitFor()
    expect(await scan(page)).toEqual([])
    await page.getByRole('list', { name: 'Offers' }).getByRole('button').first().click()
    await page.getByLabel('Name').fill('Asha Rao')
    await page.getByLabel('Phone').fill('9876543210')
    expect(await scan(page)).toEqual([])
    await button(page, 'Get the final price').click()
    await button(page, /^Confirm order for [\d.]+ INR$/).waitFor()
    expect(await confirms()).toBe(0)

    await sandbox.hold('confirm')
    await button(page, /^Confirm order/).click()
    await expect.poll(confirms).toBe(1)
    await page.reload()
    await sandbox.release()
    await page.getByRole('heading', { name: 'Order placed' }).waitFor()
    expect(await scan(page)).toEqual([])

    await button(page, 'Cancel order').click()
    await button(page, 'Yes, cancel it').click()
    await page.getByRole('heading', { name: 'Order cancelled' }).waitFor()
    expect(await confirms()).toBe(1)
    expect(await sandbox.requests({ action: 'cancel' })).toHaveLength(1)
  })

  it('asks for what a sentence lacks, and goes on by sentences', async () => {
    const page = await browser.open('/chat')
    await say(page, 'Book me a cab')
    await page.getByText('Where from, and where to?').waitFor()
    await say(page, 'from MG Road to the airport')
    await page.getByRole('heading', { name: 'Pick an offer' }).waitFor()
    await say(page, 'the cheapest')
    await button(page, 'Give up').click()
    await page.getByRole('heading', { name: 'Ended' }).waitFor()
  })

  it('takes an address for goods, and gets a new quote when the price has changed', async () => {
    const page = await browser.open('/chat')
    const before = (await sandbox.orders()).length
    await button(page, 'Order a pizza from Dominos').click()
    await page.getByRole('list', { name: 'Offers' }).getByRole('button').first().click()
    const details = { Name: 'Asha Rao', Phone: '9876543210', Address: '12 MG Road' }
    for (const [label, text] of Object.entries(details)) await page.getByLabel(label).fill(text)
    await page.keyboard.press('Enter')
    const confirm = button(page, /^Confirm order/)
    const quoted = await confirm.textContent()
    await sandbox.surcharge(10)
    onTestFinished(() => sandbox.surcharge(0))
    await confirm.click()
    await page.locator('.chat-failure').waitFor()
    await page.getByRole('heading', { name: 'Not ordered yet' }).waitFor()
    expect(await scan(page)).toEqual([])
    expect(await sandbox.orders()).toHaveLength(before)
    await page.getByText('get the price again').click()
    await button(page, 'Get the final price').click()
    await page.getByText('The final price has changed').waitFor()
    expect(await confirm.textContent()).not.toBe(quoted)
  })

  it('says how to set a model when the assistant is asked', async () => {
    const page = await browser.open('/chat')
    // The choice is made before the page knows that there is no model, and must stand.
    const { promise: chosen, resolve } = Promise.withResolvers<void>()
    await page.route('**/v1/models', (route) => chosen.then(() => route.continue()))
    await page.reload()
    await page.getByLabel('Ask the assistant').check()
    resolve()
    await say(page, 'Hello')
    await page.getByText('What would you like?').waitFor({ state: 'detached' })
    await page.getByText('--var MODEL:').waitFor()
    await expect.poll(() => page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('Hello')
  })
})

describe('with a model', () => {
  let model: ScriptedModel
  let rondo: Rondo
  let browser: Browser
  beforeAll(async () => {
    model = await startScriptedModel()
    rondo = await startRondo({ assets: true, vars: { ...model.vars, MODEL: 'openai:first, openai:second' } })
    browser = await startBrowser(rondo.url)
  })
  afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), model?.stop()]))

  it('streams markup as text, across a reload, and keeps it when stopped', async () => {
    const markup = '<img src="/x" onerror="document.title = 1"><b>bold</b> [link](javascript:void 0)'
    model.next([markup, forever])
    const page = await browser.open('/chat')
    await say(page, '<i>Hello</i>')
    await expect.poll(() => replies(page)).toEqual([markup])
    await page.reload()
    await expect.poll(() => replies(page)).toEqual([markup])
    expect(await page.locator('.bubble :is(img, b, i, a)').count()).toBe(0)
    await button(page, 'Stop').click()
    await page.getByText('Stopped.').waitFor()
    expect(await page.locator('.bubble p').allTextContents()).toEqual(['<i>Hello</i>', markup])
    expect(await page.locator('.bubble :is(img, b, i, a)').count()).toBe(0)
  })

  it('lets go of a turn while the tab is hidden, and shows its text once when it is back', async () => {
    const hidden = Promise.withResolvers<void>()
    model.next(['Before', hidden.promise, ' and after', forever])
    const page = await browser.open('/chat')
    const streams = watchStreams(page)
    await say(page, 'Hello')
    await expect.poll(() => replies(page)).toEqual(['Before'])
    expect(streams.open()).toHaveLength(1)
    await setHidden(page, true)
    await expect.poll(streams.open).toEqual([])
    hidden.resolve()
    await setHidden(page, false)
    await expect.poll(() => replies(page)).toEqual(['Before and after'])
  })

  it("drops a failed attempt's text", async () => {
    const seen = Promise.withResolvers<void>()
    model.next(['A false start', seen.promise, { error: 'overloaded' }], ['Better', forever])
    const page = await browser.open('/chat')
    await say(page, 'Hello')
    await expect.poll(() => replies(page)).toEqual(['A false start'])
    seen.resolve()
    await expect.poll(() => replies(page)).toEqual(['Better'])
  })

  it("shows a workflow's progress, and takes the answer to its request", async () => {
    const nodes = {
      draft: { type: 'transform' },
      approve: { type: 'human', prompt: 'Ship it?', schema: { type: 'boolean' } },
    }
    await rondo.publish('workflows', chain('ship', nodes, { description: 'Ship.', output: '${ outputs.approve }' }))
    await rondo.publish('roles', {
      name: 'assistant',
      description: 'Ships.',
      instructions: 'Help.',
      workflows: ['ship'],
    })
    model.next(['Let me see.', { tool: 'ship', input: {} }], ['Shipped.'])
    const page = await browser.open('/chat')
    await say(page, 'Please ship')
    await page.getByText('Ship it?').waitFor()
    expect(await page.locator('.tool-steps li').allTextContents()).toEqual(['✓ draft', '… approve'])
    expect(await scan(page)).toEqual([])
    await button(page, 'Approve').click()
    await button(page, 'Stop').waitFor({ state: 'detached' })
    expect(await replies(page)).toEqual(['Let me see.', 'Shipped.'])
    expect(await page.locator('.tool-call summary').allTextContents()).toEqual(['ship completed'])
  })
})
