import type { Page } from 'playwright-core'
import { expect, it } from 'vitest'
import { PHONE, scan } from '../support/browser.ts'
import { startFedConsole } from '../support/fed-console.ts'
import { madeUpRun } from '../support/fed-runs.ts'

const A_DAY = 8_640
const PERIOD = '/usage?from=2025-03-01&to=2025-03-04'

const client = (await startFedConsole('acme'))('acme')
await client.feed([
  madeUpRun(0, { workflow: 'ask', user_id: 'ann', labels: { shop: 'a&b' } }, { priced: [100, 20, 1.5] }),
  madeUpRun(1, { workflow: 'ask', status: 'failed' }, { priced: [10, 2, 0.25] }),
  madeUpRun(2 * A_DAY, { workflow: 'guess' }, { unpriced: [7, 3] }),
  madeUpRun(4 * A_DAY - 1, { workflow: 'tiny' }, { priced: [1, 1, 0.00004] }),
  madeUpRun(4 * A_DAY, { workflow: 'ask' }, { priced: [1, 1, 9] }),
])

const table = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const reads = (page: Page, name: string, lines: string[]) =>
  expect
    .poll(
      async () =>
        (await table(page, name).locator('tbody tr').allInnerTexts()).map((row) => row.split(/\s+/).join(' ')),
      {
        timeout: 20_000,
      },
    )
    .toEqual(lines)

it('charts and lists each day, with zero for no runs and no zero for an unknown cost', async () => {
  const page = await client.open(PERIOD, { timezoneId: 'America/Los_Angeles' })
  await reads(page, 'By day', [
    '2025-03-04 $0.00004 1 0 1 1',
    '2025-03-03 Unknown 1 0 7 3',
    '2025-03-02 $0.00 0 0 0 0',
    '2025-03-01 $1.75 2 1 110 22',
  ])
  await page.getByText('Cost, at least').waitFor()
  await page.getByText(/leave out 10 tokens.*unpriced/).waitFor()
  const chart = page.getByRole('img', { name: 'Cost by day' })
  await chart.getByText('Mar 4').waitFor()
  expect(await chart.locator('path.usage-unknown').count()).toBe(1)
  await chart.locator('path.recharts-rectangle').first().hover()
  await chart.getByText('2025-03-01: $1.75').waitFor()
  expect(await scan(page)).toEqual([])

  await table(page, 'By day').getByRole('link', { name: '1 failed' }).click()
  await page.waitForURL(/#\/runs\?status=failed&created_after=2025-03-01&created_before=2025-03-02$/)
  await page.goBack()
  await page.getByLabel('To (UTC)').fill('2025-02-01')
  await page.getByRole('alert').getByText('ends before it starts').waitFor()
  await page.getByRole('link', { name: 'Last 7 days' }).click()
  await page.getByText('No runs in this period').waitFor()
})

it('totals by workflow, user, model and label on a phone, in the address, with links to the runs', async () => {
  const page = await client.open(PERIOD, { ...PHONE, colorScheme: 'dark' })
  const by = page.getByRole('combobox', { name: 'Totals by' })
  await reads(page, 'By workflow', ['ask $1.75 2 1 110 22', 'tiny $0.00004 1 0 1 1', 'guess Unknown 1 0 7 3'])
  await by.selectOption('User')
  await reads(page, 'By user', ['ann $1.50 1 0 100 20', 'No user $0.25 3 1 18 6'])
  await by.selectOption('Model')
  await reads(page, 'By model', ['priced $1.75 3 1 111 23', 'unpriced Unknown 1 0 7 3'])
  await page.getByRole('combobox', { name: 'Show' }).selectOption('Runs')
  await by.selectOption('Label')
  await page.getByLabel('Label’s name').fill('shop')
  await page.waitForURL(/show=runs&group_by=label&label=shop$/)
  await page.reload()
  await reads(page, 'By label shop', ['No label shop $0.25 3 1 18 6', 'a&b $1.50 1 0 100 20'])
  await page.getByRole('img', { name: 'Runs by day' }).getByText('Mar 4').waitFor()
  expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true)
  expect(await scan(page)).toEqual([])

  await page.getByRole('link', { name: 'a&b' }).press('Enter')
  await page.getByText('shop:a&b').waitFor()
  expect(await page.locator('tbody tr').count()).toBe(1)
})
