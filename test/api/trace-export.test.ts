import { afterEach, beforeEach, expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { type Collector, startCollector, treeOf } from '../support/collector.ts'
import { storedNames, whileStopped } from '../support/remains.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo, type Vars } from '../support/server.ts'
import { type Service, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

let collector: Collector
let service: Service
let rondo: Rondo

beforeEach(async () => {
  ;[collector, service] = await Promise.all([startCollector(), startService()])
})
afterEach(() => Promise.all([rondo.stop(), collector.stop(), service.stop()]))

const echo = { type: 'compute', protocol: 'echo', with: '${ input }' }

async function start(vars: Vars = {}) {
  rondo = await startRondo({ vars: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...vars } })
  await rondo.publish('protocols', { name: 'echo', idempotent: true, http: { url: `${service.url}/echo` } })
  await rondo.publish('workflows', chain('one', { get: echo }))
}

const idsOf = (spans) => spans.map(({ id }) => id)
const logged = (text) => until(() => rondo.logs.some((line) => line.includes(text)))
const traceKeys = async () => (await whileStopped(rondo, storedNames)).filter((name) => name.includes('trace'))

it('delays no run while the collector hangs, and sends the same spans after a kill', async () => {
  await start()
  collector.answerWith('hang')
  const runs = [await rondo.run('one', {}, { conversation_id: 'c' })]
  await until(() => collector.requests.length > 0)
  for (let count = 0; count < 5; count++) runs.push(await rondo.run('one', {}, { conversation_id: 'c' }))
  expect(runs.map(({ status }) => status)).toEqual(Array(6).fill('completed'))
  expect(collector.requests).toHaveLength(1)

  await rondo.kill()
  collector.answerWith(200)
  await rondo.restart()
  for (const run of runs) expect(treeOf(await collector.spansOf(run))).toHaveLength(3)
  expect(idsOf(collector.soFar(runs[0]))).toEqual(expect.arrayContaining(idsOf(collector.requests[0].spans)))
})

it('marks a call that a kill cut off, and gives its repeat a span of its own', async () => {
  await start()
  const held = service.hold('/echo')
  const run = await rondo.start('one', {})
  await held.arrived()
  await rondo.restart()
  held.release()
  const spans = await collector.spansOf(run)
  expect(treeOf(spans)).toEqual(['invoke_workflow one', '  node get', '    call echo: interrupted', '    call echo'])
  expect(service.calls.map(({ headers }) => String(headers.traceparent).split('-')[2])).toEqual(
    idsOf(spans.filter(({ name }) => name === 'call echo')),
  )
})

it('sends again after a 503, and not after a 400', async () => {
  await start()
  collector.answerWith(400)
  const refused = await rondo.run('one', {}, { conversation_id: 'c' })
  await logged('spans were refused')
  collector.answerWith(503)
  const delayed = await rondo.run('one', {}, { conversation_id: 'c' })
  await logged('an export of spans failed')
  collector.answerWith(200)
  expect(treeOf(await collector.spansOf(delayed))).toHaveLength(3)
  expect(collector.soFar(refused)).toEqual([])
})

it('sends a long run in bounded batches, each span once', async () => {
  await start()
  const over = Array.from({ length: 5_000 }, (_, index) => index)
  await rondo.publish('workflows', chain('wide', { all: { type: 'map', over, each: { type: 'transform', value: 1 } } }))
  expect(treeOf(await collector.spansOf(await rondo.run('wide')))).toHaveLength(5_002)
  expect(Math.max(...collector.requests.map(({ spans }) => spans.length))).toBeLessThanOrEqual(1_000)
})

it('holds up neither deletion nor RETENTION, and leaves nothing behind', async () => {
  await start({ RETENTION: '1ms' })
  const sent = await rondo.run('one', {})
  expect(treeOf(await collector.spansOf(sent))).toHaveLength(3)

  collector.answerWith('hang')
  const deleted = await rondo.run('one', {})
  await until(() => collector.requests.at(-1)?.spans[0].attributes['rondo.run.id'] === deleted.id)
  expect((await rondo.delete(`/v1/conversations/${deleted.conversation_id}`)).status).toBe(204)
  collector.answerWith(503)
  const expired = await rondo.run('one', {})
  const isGone = async ({ conversation_id }) => (await rondo.get(`/v1/conversations/${conversation_id}`)).status === 404
  await until(() => isGone(expired), { timeoutMs: 25_000 })
  expect(await whileStopped(rondo, storedNames)).toEqual([])
})

it('stores nothing and passes nothing on without an endpoint', async () => {
  await start({ OTEL_EXPORTER_OTLP_ENDPOINT: undefined, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })
  const headers = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01` }
  expect((await rondo.post('/v1/runs?wait=30', { workflow: 'one' }, { headers })).body.status).toBe('completed')
  expect(service.calls[0].headers).not.toHaveProperty('traceparent')
  expect(await traceKeys()).toEqual([])
})

it('sends content if asked, as JSON too, but no secret or answer link', async () => {
  const model = await startScriptedModel()
  const secret = 'sk-"very"-secret-value'
  await start({
    ...model.vars,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
    PUBLIC_URL: 'https://rondo.example.com',
    SECRETS: { local: { PAY: secret } },
  })
  await rondo.publish('workflows', chain('asks', { sure: { type: 'human', prompt: 'Sure?' } }))
  const [{ answer_url: link }] = (await rondo.run('asks')).waiting
  await rondo.publish('roles', { name: 'clerk', instructions: 'Be brief.', tools: ['echo'] })
  await rondo.publish('workflows', chain('both', { get: echo, talk: { type: 'agent', role: 'clerk', goal: 'Look.' } }))
  model.next([{ tool: 'echo', input: { q: 1 } }], ['Found.'])
  const input = { order: 'o-17', secret, link, encoded: encodeURIComponent(link), long: 'x'.repeat(100_000) }
  const spans = await collector.spansOf(await rondo.run('both', input)).finally(model.stop)

  const attributesOf = (name) => spans.findLast((span) => span.name === name).attributes
  const shown = attributesOf('node get')['rondo.output']
  expect(shown).toMatch(
    /^{"order":"o-17","secret":"\[redacted]","link":"https:\/\/rondo.example.com\/answer\/\[redacted]"/,
  )
  expect(shown.length).toBeLessThan(16_100)
  expect(attributesOf('execute_tool echo')['gen_ai.tool.call.arguments']).toBe('{"q":1}')
  expect(attributesOf('invoke_agent clerk')['gen_ai.agent.name']).toBe('clerk')
  const chat = attributesOf('chat scripted')
  expect(chat['gen_ai.system_instructions']).toContain('Be brief.')
  expect(JSON.parse(chat['gen_ai.input.messages']).slice(1)).toEqual([
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'call_0', name: 'echo', arguments: { q: 1 } }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'call_0', response: { q: 1 } }] },
  ])
  expect(JSON.parse(chat['gen_ai.output.messages'])).toEqual([
    { role: 'assistant', parts: [{ type: 'text', content: 'Found.' }], finish_reason: 'stop' },
  ])
  const everything = collector.requests.map(({ body }) => body).join()
  for (const hidden of ['secret-value', link.split('/').at(-1)]) expect(everything).not.toContain(hidden)
})

it('names a setting that is wrong, without quoting it', async () => {
  rondo = await startRondo({
    vars: {
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.replace('//', '//user:hunter2@'),
      OTEL_EXPORTER_OTLP_HEADERS: 'a=b,Bearer hunter2',
      OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'perhaps',
    },
  })
  const { body } = await rondo.get('/health')
  expect(body.detail).toMatch(
    /ENDPOINT: .*no password.*HEADERS: entry 2 .*PROTOCOL: .*http\/json.*CONTENT: .*true or false/,
  )
  expect(body.detail).not.toContain('hunter2')
})
