import axe from 'axe-core'
import { type BrowserContextOptions, chromium, type Page, type Request } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { findChromium } from './chromium.ts'

export type Browser = Awaited<ReturnType<typeof startBrowser>>

export const PHONE = { viewport: { width: 390, height: 844 } }

const REPORT_VIOLATIONS = `addEventListener('securitypolicyviolation', (event) =>
  reportFault('the content security policy refused ' + event.blockedURI + ' (' + event.violatedDirective + ')'))`

/** Starts Chromium for the site at `url`, whose pages may also call the origins in `others`. */
export async function startBrowser(url: string, others: string[] = []) {
  const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] })

  /**
   * Opens a route, such as `/runs`, for the length of the current test. The test fails if the page throws, breaks its
   * content security policy or asks another host for anything.
   */
  async function open(route: string, options: BrowserContextOptions = {}): Promise<Page> {
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, locale: 'en-US', ...options })
    const faults: string[] = []
    onTestFinished(async () => {
      await context.close()
      expect(faults).toEqual([])
    })
    await context.exposeFunction('reportFault', (fault: string) => void faults.push(fault))
    await context.addInitScript(REPORT_VIOLATIONS)
    context.on('weberror', (thrown) => faults.push(String(thrown.error().stack)))
    context.on('request', (request) => {
      if (![url, ...others].includes(new URL(request.url()).origin)) faults.push(`a request went to ${request.url()}`)
    })
    const page = await context.newPage()
    await page.goto(`${url}/#${route}`)
    return page
  }

  return { open, stop: () => browser.close() }
}

/** Hides or shows the tab, as far as the page can tell. A headless browser has no tabs to switch between. */
export async function setHidden(page: Page, hidden: boolean): Promise<void> {
  await page.evaluate(`Object.defineProperties(document, {
    hidden: { value: ${hidden}, configurable: true },
    visibilityState: { value: '${hidden ? 'hidden' : 'visible'}', configurable: true },
  }).dispatchEvent(new Event('visibilitychange', { bubbles: true }))`)
}

/** Follows the event streams that the page opens from now on. `open` gives the URLs of those still connected. */
export function watchStreams(page: Page) {
  const streams = new Set<Request>()
  page.on('request', (request) => request.headers().accept === 'text/event-stream' && streams.add(request))
  page.on('requestfinished', (request) => streams.delete(request))
  page.on('requestfailed', (request) => streams.delete(request))
  return { open: () => [...streams].map((request) => request.url()) }
}

/** The serious and critical findings of an axe scan, a line for each element. */
export async function scan(page: Page): Promise<string[]> {
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`)
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}: ${failureSummary}`))
}
