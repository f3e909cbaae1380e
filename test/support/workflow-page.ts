import type { Page } from 'playwright-core'

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
export const editor = (page: Page) => page.getByRole('textbox', { name: 'Workflow source' })

export async function write(page: Page, source: string) {
  await editor(page).press('ControlOrMeta+a')
  await page.keyboard.insertText(source)
}
