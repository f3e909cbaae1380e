import { afterAll, beforeAll, expect, it } from 'vitest'
import { type Browser, PHONE, scan, setHidden, startBrowser, watchStreams } from '../support/browser.ts'
import { button, node, part, runIs, shows } from '../support/run-page.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { reply, type Service, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

let rondo: Rondo
let service: Service
let browser: Browser

beforeAll(async () => {
  ;[rondo, service] = await Promise.all([startRondo({ assets: true }), startService()])
  browser = await startBrowser(rondo.url)
})
afterAll(() => Promise.all([browser?.stop(), rondo?.stop(), service?.stop()]))

const call = (path: string) => ({
  type: 'compute',
  protocol: 'http_request',
  with: { url: service.url + path, idempotent: true },
})
const adding = (total: number) => ({ type: 'transform', set: { total } })

async function start(name: string, nodes: Record<string, object>, rest = {}): Promise<string> {
  await rondo.publish('workflows', chain(name, nodes, rest))
  return (await rondo.start(name)).id
}

it('lights nodes up and streams their text, as text', async () => {
  const [first, second] = [service.hold('/live/1'), service.hold('/live/2')]
  const markup = '<img src=x onerror=alert(1)>'
  const chunks = ['Hello', { fetch: `${service.url}/live/1` }, markup, { fetch: `${service.url}/live/2` }]
  const governance = { checks: [{ name: 'polite', score: '0.75' }], threshold: 0.5 }
  const say = { type: 'compute', protocol: 'speak', with: { chunks }, governance }
  const page = await browser.open(`/runs/${await start('live', { say, after: { type: 'transform' } })}`)
  await node(page, 'say', 'running').waitFor()
  await shows(page, 'Streaming from say', 'Hello')
  first.release()
  await shows(page, 'Streaming from say', `Hello${markup}`)
  second.release()
  await node(page, 'after', 'completed').waitFor()
  await runIs(page, 'completed')

  await node(page, 'say', 'completed').getByRole('button').press('Enter')
  await shows(page, 'Input', '/live/1')
  await shows(page, 'Output', `Hello${markup}`)
  await shows(page, 'Governance', 'Score 0.75, threshold 0.50')
  expect(await page.locator('main img').count()).toBe(0)
})

it('lets go of its stream while the tab is hidden, and catches up when it is shown', async () => {
  const [first, second] = [service.hold('/hidden/1'), service.hold('/hidden/2')]
  const chunks = ['Hello', { fetch: `${service.url}/hidden/2` }]
  const id = await start('hidden', {
    before: call('/hidden/1'),
    say: { type: 'compute', protocol: 'speak', with: { chunks } },
  })
  const page = await browser.open('/runs')
  const streams = watchStreams(page)
  await page.goto(`${rondo.url}/#/runs/${id}`)
  await node(page, 'before', 'running').waitFor()
  expect(streams.open()).toHaveLength(1)

  await setHidden(page, true)
  await expect.poll(streams.open).toEqual([])
  first.release()
  await second.arrived()
  expect(streams.open()).toEqual([])

  await setHidden(page, false)
  await shows(page, 'Streaming from say', 'Hello')
  expect(streams.open()).toEqual([expect.stringMatching(/after=[1-9]/)])
  second.release()
  await runIs(page, 'completed')
  await node(page, 'before', 'completed').waitFor()
})

it('takes the answer to a request in place', async () => {
  const id = await start('ask', { ask: { type: 'human', prompt: 'Which colour?' } }, { output: '${ outputs.ask }' })
  const page = await browser.open(`/runs/${id}`)
  await node(page, 'ask', 'waiting').waitFor()
  await part(page, 'Details').getByRole('textbox').fill('teal')
  await part(page, 'Details').locator('[type=submit]').click()
  await runIs(page, 'completed')
  await shows(page, 'Output', 'teal')
})

it('replays the version that ran, and forks from a step with edited state', async () => {
  const id = await start('tally', { first: adding(1), second: adding(10) }, { state: { total: { reducer: 'sum' } } })
  await rondo.settled(id)
  await rondo.publish('workflows', chain('tally', { other: { type: 'transform' } }))
  const page = await browser.open(`/runs/${id}?at=2`)
  await node(page, 'first', 'running').waitFor()
  await page.getByText('2 / 6').waitFor()
  await page.getByRole('slider').press('ArrowRight')
  await node(page, 'first', 'completed').waitFor()
  await shows(page, 'State at event 3', 'total: 1')
  expect(page.url()).toMatch(/\?at=3$/)
  expect(await page.locator('[data-node=second]').getAttribute('data-status')).toBeNull()

  await button(page, 'Play').click()
  await shows(page, 'State', 'total: 11')
  await part(page, 'Timeline').getByRole('button', { name: 'second' }).click()
  await shows(page, 'State change', 'total: 10')
  await button(page, 'Fork from this step').click()
  const state = page.getByRole('dialog').getByRole('textbox')
  await state.fill('{ "total": 1, "totl": 100 }')
  await button(page, 'Start fork').click()
  await page.getByRole('dialog').getByText('invalid_state').waitFor()
  await state.fill('{ "total": 100 }')
  await button(page, 'Start fork').click()
  await shows(page, 'Output', 'total: 110')
  expect(page.url()).not.toContain(id)
})

it('shows each failed attempt, retries the run, and cancels it', async () => {
  service.on('/flaky', () => reply(503, 'come back later'))
  const flaky = { ...call('/flaky'), on_failure: [{ retry: { times: 1, delay: '1ms' } }] }
  const page = await browser.open(`/runs/${await start('shaky', { flaky, nap: { type: 'wait', for: '1h' } })}`)
  await runIs(page, 'failed')
  await part(page, 'Timeline').getByRole('button', { name: 'flaky attempt 2 failed' }).click()
  await part(page, 'Timeline').getByRole('button', { name: 'flaky failed' }).waitFor()
  await shows(page, 'Error details', 'come back later')

  service.on('/flaky', () => ({}))
  await button(page, 'Retry').click()
  await node(page, 'flaky', 'completed').waitFor()
  await node(page, 'nap', 'waiting').waitFor()
  await button(page, 'Cancel run').click()
  await button(page, 'Yes, cancel it').click()
  await runIs(page, 'cancelled')
  await node(page, 'nap', 'cancelled').waitFor()
})

it('lists calls of unknown outcome before a retry, and resends them all only by choice', async () => {
  const held = service.hold('/charge')
  service.on('/stock', () => held.arrived().then(() => reply(400)))
  const charge = { ...call('/charge'), with: { url: `${service.url}/charge`, body: {} } }
  const both = { type: 'parallel', branches: { charge, stock: call('/stock') } }
  const page = await browser.open(`/runs/${await start('unsure', { both })}`)
  await runIs(page, 'failed')
  held.release()

  await button(page, 'Retry').click()
  expect(await page.getByRole('dialog').getByRole('listitem').allTextContents()).toEqual(['both/charge'])
  await button(page, 'Retry run').click()
  await expect.poll(() => service.callsTo('/stock').length).toBe(2)
  await part(page, 'Timeline')
    .getByRole('button', { name: /stock.* failed/ })
    .nth(1)
    .waitFor()
  await runIs(page, 'failed')
  expect(service.callsTo('/charge')).toHaveLength(1)

  service.on('/stock', () => ({}))
  await button(page, 'Retry').click()
  await page.getByRole('checkbox', { name: 'Also resend every call' }).check()
  await button(page, 'Retry run').click()
  await runIs(page, 'completed')
  expect(service.callsTo('/charge')).toHaveLength(2)
})

it('renders only what is in sight of 10,000 events and a megabyte of output', async () => {
  const each = { type: 'transform', value: 'x'.repeat(200) }
  const id = await start(
    'wide',
    { all: { type: 'map', over: '${ range(5000) }', each } },
    { output: '${ outputs.all }' },
  )
  const page = await browser.open(`/runs/${id}`)
  await page.getByText('10,004 / 10,004').waitFor()
  await node(page, 'all[]', 'completed').getByText('×5000').waitFor()
  await shows(page, 'Output', '4,950 more')
  await part(page, 'Timeline').getByRole('button', { name: 'all[4999]' }).waitFor()
  await button(page, 'Events').click()
  expect(await page.locator('*').count()).toBeLessThan(1500)
  await page.getByRole('slider').press('Home')
  await page.getByText('No step has started').waitFor()
})

it('keeps the timeline of a run whose workflow is gone, and says when a run is', async () => {
  const id = await start('gone', { only: { type: 'transform' } })
  await rondo.delete('/v1/workflows/gone')
  const page = await browser.open(`/runs/${id}`)
  await part(page, 'Timeline').getByRole('button', { name: 'only' }).waitFor()
  await page.getByText('No graph to draw').waitFor()
  await page.goto(`${rondo.url}/#/runs/nothing`)
  await page.getByText('No such run').waitFor()
})

it('draws a chat turn, which has no published workflow', async () => {
  await rondo.restart({
    vars: { MODEL: 'openai:absent', OPENAI_BASE_URL: `${service.url}/model`, OPENAI_API_KEY: 'key' },
  })
  service.hold('/model/chat/completions')
  const { body } = await rondo.post('/v1/conversations/talk/messages', { text: 'Hello' })
  const page = await browser.open(`/runs/${body.id}`)
  await node(page, 'turn', 'running').waitFor()
  expect(await page.locator('h1 a').getAttribute('href')).toBe('#/chat/talk')
})

it('follows a run across a crash of the server', async () => {
  const id = await start('crash', { hold: { type: 'wait', signal: 'go' }, after: { type: 'transform' } })
  const page = await browser.open(`/runs/${id}`)
  await node(page, 'hold', 'waiting').waitFor()
  await rondo.restart()
  await rondo.post(`/v1/runs/${id}/signals`, { name: 'go' })
  await node(page, 'after', 'completed').waitFor()
  expect(await part(page, 'Timeline').getByRole('button').count()).toBe(2)
})

it.each([
  ['light', {}],
  ['dark', PHONE],
] as const)('has no serious accessibility fault in the %s theme', async (colorScheme, device) => {
  const branches = { one: adding(1), two: { ...call('/absent'), on_failure: [{ use: null }] } }
  service.on('/absent', () => reply(404))
  const nodes = { both: { type: 'parallel', branches }, ask: { type: 'human', prompt: 'Go on?' } }
  const id = await start(`scan_${colorScheme}`, nodes, { state: { total: { reducer: 'sum' } } })
  const page = await browser.open(`/runs/${id}`, { colorScheme, ...device })
  await node(page, 'ask', 'waiting').waitFor()
  await page.getByText('Go on?').waitFor()
  expect(await scan(page)).toEqual([])
  for (const next of [part(page, 'Timeline').getByRole('button', { name: 'both/two' }), button(page, 'Events')]) {
    await next.click()
    expect(await scan(page)).toEqual([])
  }
  expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true)
  await button(page, 'Fork here').click()
  await page.getByRole('dialog').getByRole('textbox').waitFor()
  expect(await scan(page)).toEqual([])
})
