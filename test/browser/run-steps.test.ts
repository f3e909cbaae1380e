import { readFile } from 'node:fs/promises'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, startBrowser } from '../support/browser.ts'
import { button, node, part, runIs, shows, timelineIs } from '../support/run-page.ts'
import { type ScriptedModel, startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

// What a run's page says of its steps.

let rondo: Rondo
let service: Service
let model: ScriptedModel
let browser: Browser

beforeAll(async () => {
  ;[service, model] = await Promise.all([startService({ '/bad': () => reply(400) }), startScriptedModel()])
  rondo = await startRondo({ assets: true, vars: model.vars })
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), service?.stop(), model?.stop()]))

const call = (path: string, rest = {}) => ({
  type: 'compute',
  protocol: 'http_request',
  with: { url: service.url + path, idempotent: true },
  ...rest,
})
const done = { type: 'transform' }

async function start(name: string, nodes: Record<string, object>, extra = {}): Promise<string> {
  await rondo.publish('workflows', chain(name, nodes))
  return (await rondo.start(name, undefined, extra)).id
}

it('shows the failed items of a large map, whether or not they fail the run', async () => {
  const each = (bad: string) => ({ type: 'transform', value: `\${ index in ${bad} ? input.absent : index }` })
  service.hold('/slow')
  const id = await start('maps', {
    some: { type: 'map', over: '${ range(300) }', join: 'settled', each: each('[7, 150]') },
    all: { type: 'map', over: '${ range(3) }', each: call("/${ ['ok', 'bad', 'slow'][index] }") },
  })
  const page = await browser.open(`/runs/${id}`)
  await runIs(page, 'failed')
  await node(page, 'some', 'partly failed').waitFor()
  await node(page, 'some[]', 'failed').getByText('2 of 300 failed').waitFor()
  await node(page, 'all', 'failed').waitFor()
  expect(await part(page, 'Failed steps').getByRole('button').allTextContents()).toEqual([
    'all[1]',
    'some[150]',
    'some[7]',
  ])

  await node(page, 'all[]', 'failed').getByRole('button').press('Enter')
  await page.getByRole('heading', { name: 'all[1]' }).waitFor()
  await shows(page, 'Input', '/bad')
  await node(page, 'some', 'partly failed').getByRole('button').press('Enter')
  await part(page, 'Failed inside').getByRole('button', { name: 'some[150]' }).click()
  await shows(page, 'Also failed here', 'some[7]')
  await page.getByRole('checkbox', { name: 'Only failures' }).check()
  await timelineIs(page, ['some partly failed', 'some[7] failed', 'some[150] failed', 'all failed', 'all[1] failed'])
  expect(await scan(page)).toEqual([])
})

it('tells failed branches, fallbacks and compensations from plain success', async () => {
  const id = await start('mixed', {
    both: { type: 'parallel', join: 'settled', branches: { no: call('/bad'), yes: done } },
    spare: call('/bad', { on_failure: [{ fallback: { type: 'wait', for: '50ms' } }] }),
    preset: call('/bad', { on_failure: [{ use: 0 }] }),
    hotel: { ...done, compensate: done },
    car: { ...done, compensate: call('/bad') },
    pay: call('/bad', { on_failure: 'escalate' }),
  })
  const [request] = (await rondo.settled(id)).waiting
  await rondo.post(`/v1/runs/${id}/answers`, { request_id: request.id, value: { action: 'fail' } })
  const page = await browser.open(`/runs/${id}`, { viewport: { width: 1360, height: 1400 } })
  await timelineIs(page, [
    ...['both partly failed', 'both/no failed', 'both/yes completed'],
    ...['spare failed', 'spare attempt 2 recovered', 'spare.fallback completed', 'preset recovered'],
    ...['hotel completed', 'car completed', 'pay failed', 'car.compensate failed', 'hotel.compensate completed'],
  ])
  expect(await part(page, 'Timeline').getByRole('button', { name: 'attempt 2' }).textContent()).not.toMatch(/\D0 ms/)
  const drawn = { both: 'partly failed', 'both/no': 'failed', spare: 'recovered', hotel: 'undone', pay: 'failed' }
  for (const [name, status] of Object.entries(drawn)) await node(page, name, status).waitFor()
  await node(page, 'car', 'failed').getByText('compensation failed').click()
  await page.getByRole('heading', { name: 'car.compensate' }).waitFor()
  await page.getByText('Compensated, so it cannot be retried').waitFor()
  expect(await button(page, 'Retry').isDisabled()).toBe(true)
})

it('shows no false failure after a retry or a crash', async () => {
  const held = service.hold('/long')
  service.on('/once', () => held.arrived().then(() => reply(400)))
  const id = await start('bumpy', {
    both: { type: 'parallel', branches: { once: call('/once'), long: call('/long') } },
  })
  const page = await browser.open(`/runs/${id}`)
  await runIs(page, 'failed')
  service.on('/once', () => ({}))
  await button(page, 'Retry').click()
  await node(page, 'both/once', 'completed').waitFor()
  await held.arrived(2)
  await rondo.restart()
  await held.arrived(3)
  await node(page, 'both/long', 'running').waitFor()
  held.release()
  await runIs(page, 'completed')
  await timelineIs(page, [
    ...['both failed', 'both/once failed', 'both/long cancelled'],
    ...['both resumed completed', 'both/long resumed completed', 'both/once attempt 2 completed'],
  ])
  await shows(page, 'Timeline', 'Run retried')
  await node(page, 'both', 'completed').waitFor()
  expect(await part(page, 'Graph').textContent()).not.toContain('×')
  expect(await part(page, 'Failed steps').count()).toBe(0)
  await node(page, 'both/long', 'completed').getByRole('button').click()
  await shows(page, 'Details', 'sent again after a restart')
  await shows(page, 'Input', '/long')
  expect(await part(page, 'Details').textContent()).not.toContain('Took 0 ms')
})

it("shows an agent's reasoning, files and rejected call, and a person's no", async () => {
  const input = { type: 'object' }
  service.on('/invoice', () => reply(200, '%PDF-1.4', { 'content-type': 'application/pdf' }))
  const http = (path: string) => ({ url: service.url + path })
  await rondo.publish('protocols', { name: 'invoice', description: 'Gets it.', input, http: http('/invoice') })
  await rondo.publish('protocols', {
    name: 'refund',
    description: 'Pays.',
    input,
    approval: true,
    http: http('/refund'),
  })
  await rondo.publish('roles', { name: 'clerk', instructions: 'Help.', tools: ['invoice', 'refund'] })
  const thought = Promise.withResolvers()
  model.next(
    ['<think>Check the invoice first', thought.promise, '</think>', { tool: 'invoice', input: {} }],
    [{ tool: 'refund', input: { amount: 300 } }],
    ['No refund.'],
  )
  const id = await start('desk', {
    help: { type: 'agent', role: 'clerk', goal: 'Refund it' },
    close: { type: 'human', prompt: 'Close the ticket?', schema: { type: 'boolean' } },
  })
  async function refuse() {
    const [request] = (await rondo.settled(id)).waiting
    await rondo.post(`/v1/runs/${id}/answers`, { request_id: request.id, value: false })
  }
  const page = await browser.open(`/runs/${id}`, { ...PHONE, colorScheme: 'dark' })
  await shows(page, 'Reasoning of help', 'Check the invoice')
  thought.resolve(null)
  await node(page, 'help', 'waiting').getByRole('button').press('Enter')
  await shows(page, 'Tool calls', 'refund waits for approval')
  await refuse()
  await refuse()
  await timelineIs(page, ['help call rejected', 'close answered no'])
  await node(page, 'close', 'answered no').waitFor()
  await shows(page, 'Tool calls', 'invoice done')
  await shows(page, 'Tool calls', 'refund not approved')
  await shows(page, 'Reasoning of help', 'Check the invoice first')
  const [download] = await Promise.all([page.waitForEvent('download'), part(page, 'Files').getByRole('button').click()])
  expect(await readFile(await download.path(), 'utf8')).toBe('%PDF-1.4')
  expect(await scan(page)).toEqual([])
  expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true)
})

it('shows the input that an approver gave a call in place of the one that was asked for', async () => {
  service.on('/pay', () => ({}))
  const http = { url: `${service.url}/pay` }
  const approval = { editable: true }
  await rondo.publish('protocols', { name: 'pay', description: 'Pays.', input: { type: 'object' }, approval, http })
  await rondo.publish('roles', { name: 'cashier', instructions: 'Help.', tools: ['pay'] })
  model.next([{ tool: 'pay', input: { amount: 9000 } }], ['Paid.'])
  const id = await start('till', { help: { type: 'agent', role: 'cashier', goal: 'Pay it' } })
  const [request] = (await rondo.settled(id)).waiting
  const value = { approved: true, input: { amount: 300 }, reason: 'Over the limit' }
  await rondo.post(`/v1/runs/${id}/answers`, { request_id: request.id, value })
  const page = await browser.open(`/runs/${id}`)
  await node(page, 'help', 'completed').getByRole('button').click()
  await part(page, 'Tool calls').getByText('with an edited input').click()
  expect(await part(page, 'Tool calls').textContent()).toMatch(/asked for.*9000.*changed it to.*300.*Over the limit/s)
})

it('links a run to its children, its parent, its labels and its user', async () => {
  await rondo.publish('workflows', chain('part', { work: call('/${ input.path }') }))
  const each = { type: 'run', workflow: 'part', with: { path: '${ item }' }, labels: { path: '${ item }' } }
  const parts = { type: 'map', over: ['ok', 'bad'], join: 'settled', each }
  const id = await start('whole', { parts }, { user_id: 'asha & co', labels: { order: 'a:1' } })
  const page = await browser.open(`/runs/${id}`)
  const link = (name: string) => page.getByRole('link', { name, exact: true })
  await shows(page, 'Child runs', 'partcompletedpath: ok')
  await shows(page, 'Child runs', 'partfailedpath: bad')
  const targets = ['order: a:1', 'asha & co', 'Find all 2 in the list of runs'].map((name) =>
    link(name).getAttribute('href'),
  )
  expect(await Promise.all(targets)).toEqual([
    '#/runs?label=order%3Aa%3A1',
    '#/runs?user_id=asha+%26+co',
    `#/runs?${new URLSearchParams({ parent_id: id })}`,
  ])

  await node(page, 'parts[]', 'failed').getByRole('button').click()
  await link('part').click()
  await link('path: bad').waitFor()
  await runIs(page, 'failed')
  await link('its parent run').click()
  await link('whole').waitFor()
})
