import type { Page } from 'playwright-core'
import { expect } from 'vitest'

// The parts of a run's page in the console.

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
export const part = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
export const node = (page: Page, id: string, status: string) =>
  page.locator(`[data-node="${id}"][data-status="${status}"]`)
export const runIs = (page: Page, status: string) => page.locator(`h1 + [data-status="${status}"]`).waitFor()
export const shows = (page: Page, name: string, text: string) =>
  expect.poll(() => part(page, name).allTextContents().then(String)).toContain(text)

/** Waits until the timeline has exactly these rows, each as its path, remark and status. */
export const timelineIs = (page: Page, rows: string[]) =>
  expect
    .poll(async () =>
      (await page.locator('.rows .timeline-name').allTextContents()).map((row) => row.replace(/ +/g, ' ')),
    )
    .toEqual(rows)
