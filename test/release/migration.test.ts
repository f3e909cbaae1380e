import { expect, it, onTestFinished } from 'vitest'
import { until } from '../support/client.ts'
import { startOnReleasedData } from '../support/released.ts'
import { storedNames, whileStopped } from '../support/remains.ts'

const PATIENTLY = { timeoutMs: 40_000 }

it('loses nothing when a migration is cut off, by a kill or at any one of its writes', async () => {
  const entry = 'test/release/interrupted-worker.ts'
  const vars = { INTERRUPT: 'hang', ORCHESTRATOR_TYPE: 'scripted' }
  const { rondo, outside, recording, skip, stop } = await startOnReleasedData({ entry, vars })
  onTestFinished(stop)
  const { keyed, answers, runs } = recording
  const send = (name) => rondo.post(keyed[name].path, keyed[name].body, { headers: keyed[name].headers })
  const persist = (request) => until(() => request().then(({ status, body }) => status === 200 && body), PATIENTLY)

  const cutOff = send('custom-large').catch(() => 'cut off')
  await until(() => rondo.logs.includes('hanging in a migration'), PATIENTLY)
  await rondo.restart({ vars: { INTERRUPT: 'abort' } })
  expect(await cutOff).toBe('cut off')

  for (const name of ['custom', 'custom-large'])
    expect(await persist(() => send(name))).toMatchObject(keyed[name].answer)
  for (const [path, { items }] of Object.entries(answers).filter(([path]) => path.includes('/events')))
    expect((await persist(() => rondo.get(path))).items.slice(0, items.length), path).toMatchObject(items)
  await persist(() => rondo.get(`/v1/runs/${runs.unlisted}`))
  const cuts = rondo.logs.join('\n')
  for (const key of ['outbox/callback/', 'key/sentence/', 'key/orchestrator/', 'meta'])
    expect(cuts).toContain(`migration cut at put ${key}`)

  await rondo.restart({ vars: { ORCHESTRATOR_TYPE: undefined, INTERRUPT: undefined } })
  expect(await persist(() => send('sentence-select'))).toMatchObject(keyed['sentence-select'].answer)
  await skip(21 * 60_000)
  await until(() => outside.callsTo('/callback').length > 0, PATIENTLY)
  const listed = async () => (await rondo.get('/v1/runs?limit=200')).body.items.map(({ id }) => id)
  await until(async () => (await listed()).includes(runs.unlisted), PATIENTLY)
  const names = await whileStopped(rondo, storedNames)
  expect(names.filter((name) => /^(callback|value\/(mapper|custom)\/key)\//.test(name))).toEqual([])
}, 120_000)
