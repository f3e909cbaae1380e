import { afterAll, expect, it } from 'vitest'
import { calls, startRig } from '../support/agent-rig.ts'
import { PHONE, scan, startBrowser } from '../support/browser.ts'

const { rondo, service, script, tool, role, run } = await startRig({ PUBLIC_URL: 'https://rondo.example' })
const browser = await startBrowser(rondo.url)
afterAll(browser.stop)

const HOSTILE = `</textarea></pre><img src=x onerror="alert(1)"> ${'long'.repeat(40)}`

it.each([true, false])(
  'lets staff decide on a phone, and shows the arguments as text (editable: %s)',
  async (editable) => {
    await tool('refund', { approval: { by: ['staff'], editable, timeout: '1d' } })
    await role('support', { tools: ['refund'] })
    script(calls(['refund', { amount: 900, why: HOSTILE }]), 'Done.')
    const { id, waiting } = await run({ type: 'agent', role: 'support', goal: 'Help.' })
    const link = rondo.url + new URL(waiting[0].answer_url).pathname

    const page = await browser.open('/', PHONE)
    await page.goto(link)
    expect(await page.getByRole('heading').textContent()).toBe('Approve refund?')
    expect(await page.locator('img').count()).toBe(0)
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(PHONE.viewport.width)
    expect(await scan(page)).toEqual([])
    const shown = editable ? await page.getByLabel('Arguments').inputValue() : await page.locator('pre').textContent()
    expect(JSON.parse(shown).why).toBe(HOSTILE)

    if (editable) await page.getByLabel('Arguments').fill(shown.replace('900', '90'))
    await page.getByRole('button', { name: 'Approve' }).click()
    await page.getByText('Your answer has been taken').waitFor()
    expect((await rondo.settled(id)).status).toBe('completed')
    expect(service.calls.map(({ body }) => body)).toEqual([{ amount: editable ? 90 : 900, why: HOSTILE }])
    await page.goto(link)
    expect(await page.getByRole('heading').textContent()).toBe('This request has closed')
  },
)
