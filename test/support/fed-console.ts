import type { Page } from 'playwright-core'
import { afterAll } from 'vitest'
import { type Browser, startBrowser } from './browser.ts'
import { FEEDING_WORKER, fedTenant, keysFor } from './fed-runs.ts'
import { startRondo } from './server.ts'

/** Starts a server and a browser for a test file, with tenants whose lists can be fed runs that were never made. */
export async function startFedConsole(...tenants: string[]) {
  const rondo = await startRondo({ entry: FEEDING_WORKER, assets: true, vars: { API_KEYS: keysFor(...tenants) } })
  let browser: Browser
  afterAll(() => Promise.all([browser?.stop(), rondo.stop()]))
  browser = await startBrowser(rondo.url)
  return (tenant: string) => ({
    ...fedTenant(rondo.url, tenant),
    async open(...where: Parameters<Browser['open']>): Promise<Page> {
      const page = await browser.open(...where)
      await page.getByLabel('API key').fill(Object.keys(keysFor(tenant)).join())
      await page.keyboard.press('Enter')
      return page
    },
  })
}
