import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { joinSandbox } from '../../src/cli/dev/sandbox.ts'
import { type Browser, PHONE, scan, setHidden, startBrowser, watchStreams } from '../support/browser.ts'
import { button, loseReplies, replies, say, sent } from '../support/chat-page.ts'
import { type Sandbox, startSandbox } from '../support/sandbox.ts'
import { forever, type ScriptedModel, startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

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

  it('books on the sandbox and cancels, once each despite a reload, a lost reply and a second browser', async () => {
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

    await page.getByText('FromMG Road').waitFor()

    // The card is frozen neither by a server that is down, nor by a button that was pressed meanwhile.
    await page.route('**/{health,v1/**}', (route) => route.abort())
    await button(page, /^Confirm order/).click()
    await page.getByText('This order cannot be read now').waitFor()
    await page.unrouteAll()
    await page.getByText('This order cannot be read now').waitFor({ state: 'detached' })
    expect(await confirms()).toBe(0)

    await sandbox.hold('confirm')
    await button(page, /^Confirm order/).click()
    await expect.poll(confirms).toBe(1)
    await page.reload()
    await sandbox.release()
    await page.getByRole('heading', { name: 'Order placed' }).waitFor()
    expect(await scan(page)).toEqual([])

    const other = await browser.open('/chat')
    await other.getByLabel('Chats').selectOption({ label: 'Book me a cab from MG Road to the airport' })
    await button(other, 'Cancel order').click()
    expect(await sent(other)).toEqual(await sent(page))
    expect(await sent(other)).toHaveLength(4)
    const restore = await loseReplies(other, '**/v1/intents*')
    await button(other, 'Yes, cancel it').click()
    await button(other, 'Try again').waitFor()
    await restore()
    await button(other, 'Try again').click()
    await other.getByText(/^Cancelled: /).waitFor()
    expect(await other.locator('.chat-failure').count()).toBe(0)
    await page.getByRole('heading', { name: 'Order cancelled' }).waitFor()
    expect(await confirms()).toBe(1)
    expect(await sandbox.requests({ action: 'cancel' })).toHaveLength(1)
  })

  it('goes on by sentences, and takes no repeat of a yes for the second yes', async () => {
    const before = (await sandbox.orders()).length
    const page = await browser.open('/chat')
    await say(page, 'Book me a cab')
    await page.getByText('Where from, and where to?').waitFor()
    await say(page, 'from MG Road to the airport')
    await page.getByRole('heading', { name: 'Pick an offer' }).waitFor()
    await say(page, 'the cheapest')
    await say(page, "I'm Asha Rao, 9876543210")
    await button(page, /^Confirm order/).waitFor()

    const restore = await loseReplies(page, '**/v1/intents*')
    await say(page, 'yes')
    await button(page, 'Try again').waitFor()
    await restore()
    await page.reload()
    await button(page, 'Try again').waitFor()
    await page.getByRole('textbox', { name: 'Message' }).fill('yes please')
    expect(await button(page, 'Send').isDisabled()).toBe(true)
    await say(page, 'yes')
    await expect.poll(async () => (await replies(page)).at(-1)).toMatch(/\?$/)
    expect((await sent(page)).filter((text) => text === 'yes')).toHaveLength(1)
    expect(await sandbox.orders()).toHaveLength(before)

    await say(page, 'yes')
    await page.getByRole('heading', { name: 'Order placed' }).waitFor()
    expect(await sandbox.orders()).toHaveLength(before + 1)
  })

  it('changes a cart on a phone, and confirms only the order and the price that are shown', async () => {
    const page = await browser.open('/chat/meal', PHONE)
    const before = (await sandbox.orders()).length
    await button(page, 'Order a pizza from Dominos').click()
    await page.getByRole('list', { name: 'Offers' }).getByRole('button').first().click()
    const details = { Name: 'Asha Rao', Phone: '9876543210', Address: '12 MG Road' }
    for (const [label, text] of Object.entries(details)) await page.getByLabel(label, { exact: true }).fill(text)
    await page.keyboard.press('Enter')
    const confirm = button(page, /^Confirm order/)
    const price = async () => Number((await confirm.textContent()).match(/[\d.]+/)[0])
    const single = await price()

    await button(page, /^One more/).dblclick()
    await page.getByText('Add an item').click()
    await button(page, /^Add /).first().click()
    expect(await confirm.isDisabled()).toBe(true)
    await button(page, 'Update the cart').click()
    await expect.poll(price).toBeGreaterThan(2 * single)
    const quantities = () => page.locator('.cart output').allTextContents()
    expect(await quantities()).toEqual(['3', '1'])
    await page.getByText('Deliver to12 MG Road').waitFor()
    expect(await scan(page)).toEqual([])
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width)

    // This page hears nothing while another browser removes a line.
    await setHidden(page, true)
    const other = await browser.open('/chat/meal')
    await button(other, /^Remove /)
      .last()
      .click()
    await button(other, 'Update the cart').click()
    await button(other, /^Confirm order/).waitFor()
    await confirm.click()
    await page.getByText('This order had changed, so nothing was sent').waitFor()
    await setHidden(page, false)
    expect(await quantities()).toEqual(['3'])

    // A confirm is lost on its way. Before it is tried again, the address changes and the price does not.
    await page.route('**/v1/intents*', (route) => route.abort())
    await confirm.click()
    await button(page, 'Try again').waitFor()
    await page.unrouteAll()
    await other.getByText('Change details').click()
    await other.getByLabel('Address').fill('7 Other Road')
    await button(other, 'Get the final price').click()
    await other.getByText('Deliver to7 Other Road').waitFor()
    await button(page, 'Try again').click()
    await page.getByText('the order has changed since it was shown').waitFor()
    expect(await sandbox.orders()).toHaveLength(before)
    await confirm.click({ trial: true })

    const quoted = await price()
    await sandbox.surcharge(10)
    onTestFinished(() => sandbox.surcharge(0))
    await confirm.click()
    await page.locator('.chat-failure').nth(1).waitFor()
    await expect.poll(price).toBe(quoted + 10)
    expect(await sandbox.orders()).toHaveLength(before)
    await confirm.click()
    await page.getByRole('heading', { name: 'Order placed' }).waitFor()
    expect(await sandbox.orders()).toHaveLength(before + 1)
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
    const markup = 'See <img src="/x" onerror="document.title = 1"><b>bold</b> [link](javascript:void(0))'
    const shown = markup.replace(/\[link.*/, 'link')
    model.next([markup, forever])
    const page = await browser.open('/chat')
    await say(page, '<i>Hello</i>')
    await expect.poll(() => replies(page)).toEqual([shown])
    await page.reload()
    await expect.poll(() => replies(page)).toEqual([shown])
    expect(await page.locator('.bubble :is(img, b, i, a)').count()).toBe(0)
    await button(page, 'Stop').click()
    await page.getByText('This answer was cut off: it was stopped.').waitFor()
    expect(await page.locator('.bubble > :is(p, .markdown)').allTextContents()).toEqual(['<i>Hello</i>', shown])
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

  it('keeps queued messages in order and half-typed text across a reload, and sends each once', async () => {
    const first = Promise.withResolvers<void>()
    model.next(['One', first.promise], ['Two'], ['Three'], ['Four'])
    const page = await browser.open('/chat/queue')
    for (const text of ['Start', 'More', 'More', 'Never mind']) await say(page, text)
    await expect.poll(() => button(page, 'Withdraw').count()).toBe(3)
    const restore = await loseReplies(page, '**/messages')
    await say(page, 'Last')
    await button(page, 'Try again').waitFor()
    await restore()
    await page.getByRole('textbox', { name: 'Message' }).fill('Half a th')
    await page.reload()
    await button(page, 'Try again').click()
    await expect.poll(() => sent(page)).toEqual(['Start', 'More', 'More', 'Never mind', 'Last'])
    expect(await page.getByText('Queued…').count()).toBe(4)
    expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('Half a th')
    await button(page, 'Withdraw').nth(2).click()
    await page.getByText('Stopped.').waitFor()
    first.resolve()
    await expect.poll(() => replies(page)).toEqual(['One', 'Two', 'Three', 'Four'])
    expect((await rondo.get('/v1/conversations/queue')).body.runs).toHaveLength(5)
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

  it('says why a turn failed, also after a reload', async () => {
    model.otherwise(() => 400)
    onTestFinished(() => model.reset())
    const page = await browser.open('/chat')
    await say(page, 'Hello')
    await page.getByText(/^The turn failed: .*scripted failure/).waitFor()
    await page.reload()
    await page.getByText(/^The turn failed: .*scripted failure/).waitFor()
    expect(await sent(page)).toEqual(['Hello'])
  })

  it('puts no Approve where another was, and says what someone else chose', async () => {
    const ask = { type: 'human', prompt: 'Pay ${ input.amount }?', schema: { type: 'boolean' } }
    await rondo.publish('workflows', chain('pay', { ask }, { description: 'Pay.' }))
    await rondo.publish('roles', { name: 'assistant', description: 'Pays.', instructions: 'Help.', workflows: ['pay'] })
    const pay = (amount) => ({ tool: 'pay', input: { amount } })
    model.next(['Well.\n\n'.repeat(30), pay(300)], ['And another.', pay(9000)])
    const page = await browser.open('/chat/paying', PHONE)
    await say(page, 'Pay them')
    await button(page, 'Approve').hover()
    const { x, y } = await button(page, 'Approve').boundingBox()
    const [run] = (await rondo.get('/v1/conversations/paying')).body.runs
    await rondo.post(`/v1/runs/${run.id}/answers`, { request_id: 'req_1', value: false })
    await page.getByText('Rejected elsewhere').waitFor()
    await button(page, 'More below').waitFor()
    expect(await page.evaluate(`document.elementFromPoint(${x + 10}, ${y + 10}).tagName`)).not.toBe('BUTTON')
    await button(page, 'More below').press('Enter')
    await button(page, 'More below').waitFor({ state: 'detached' })
    await button(page, 'Stop').click()
  })

  it("shows a workflow's progress, takes the answer to its request, and marks a rejection", async () => {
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

    model.next([{ tool: 'ship', input: {} }], ['Very well.'])
    await say(page, 'Ship the next one')
    await button(page, 'Reject').click()
    await page.getByText('Very well.').waitFor()
    await page.reload()
    await expect
      .poll(() => page.locator('.tool-call summary').allTextContents())
      .toEqual(['ship completed', 'ship rejected'])
    expect(await page.locator('.tool-steps li').allTextContents()).toEqual(['✕ approve: rejected'])
  })
})
