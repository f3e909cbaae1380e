import type { Page } from 'playwright-core'

// The console's chat screen, as its tests use it.

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
export const replies = (page: Page) => page.locator('.bubble-assistant > :is(p, .markdown)').allTextContents()
export const sent = (page: Page) => page.locator('.bubble-user p').allTextContents()

export async function say(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text)
  await button(page, 'Send').click()
}

/** Each POST to `url` reaches the server, and its reply is lost, until the returned function is called. */
export async function loseReplies(page: Page, url: string) {
  await page.route(url, async (route) => {
    if (route.request().method() !== 'POST') return route.continue()
    await route.fetch()
    await route.abort()
  })
  return () => page.unrouteAll({ behavior: 'wait' })
}
