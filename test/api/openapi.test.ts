import { createHmac } from 'node:crypto'
import { Validator } from '@cfworker/json-schema'
import { afterAll, beforeAll, expect, it } from 'vitest'
import type { Untyped } from '../support/client.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const model = await startScriptedModel()
let rondo: Rondo
beforeAll(async () => {
  rondo = await startRondo({ vars: { ...model.vars, SECRETS: { local: { HOOK: 'hook-secret' } } } })
})
afterAll(() => Promise.all([rondo.stop(), model.stop()]))

it('describes a real request and answer of every operation', async () => {
  const { paths, components } = (await rondo.get('/openapi.json')).body
  const operations = Object.entries<Untyped>(paths).flatMap(([path, methods]) =>
    Object.entries<Untyped>(methods).map(([method, operation]) => ({
      path,
      method: method.toUpperCase(),
      ...operation,
    })),
  )
  const untried = new Set(operations.map(({ operationId }) => operationId))
  expect(untried.size).toBe(operations.length)
  const faults = (schema: object, value: unknown) =>
    new Validator({ ...schema, components }, '2020-12').validate(value).errors

  async function call(
    id: string,
    values: string[] = [],
    body?: unknown,
    { query = '', headers = {}, fails = false } = {},
  ) {
    const { path, method, responses, requestBody } = operations.find(({ operationId }) => operationId === id)
    const schemaFor = (content, type) => (content[type] ?? content['*/*']).schema
    if (body) expect(faults(schemaFor(requestBody.content, 'application/json'), body), id).toEqual([])
    const answer = await rondo.request(method, path.replace(/\{\w+\}/g, () => values.shift()) + query, {
      body,
      headers,
    })
    const described = responses[fails ? 'default' : answer.status]
    expect(described, `${id}: ${JSON.stringify(answer.body)}`).toBeDefined()
    const type = answer.headers.get('content-type')?.split(';')[0]
    if (type) expect(faults(schemaFor(described.content, type), answer.body), id).toEqual([])
    else expect(described.content).toBeUndefined()
    untried.delete(id)
    return answer.body
  }

  const workflow = chain('x', {
    ask: { type: 'human', prompt: 'Go?', schema: { type: 'boolean' }, timeout: '1d' },
    hear: { type: 'wait', signal: 'go' },
    stop: { type: 'fail', code: 'no', message: 'No' },
  })
  const definitions = {
    Workflow: workflow,
    Protocol: { description: 'Throws.', code: 'throws' },
    Role: { description: 'Talks.', instructions: 'Be brief.' },
    Trigger: { webhook: { verify: 'github', secret: 'HOOK' }, workflow: 'x' },
  }
  for (const [noun, definition] of Object.entries(definitions)) {
    const { version } = await call(`put${noun}`, ['x'], definition)
    await call(`put${noun}`, ['x'], definition, { headers: { 'if-none-match': '*' }, fails: true })
    await call(`list${noun}Versions`, ['x'])
    await call(`rollback${noun}`, ['x'], { version })
    await call(`get${noun}`, ['x'])
    await call(`list${noun}s`)
    await call('getSchema', [`${noun.toLowerCase()}.json`])
  }
  await call('validateWorkflow', [], workflow)
  await call('validateWorkflow', [], { name: 'x' }, { fails: true })
  await call('drawWorkflow', ['x'])

  const settle = { query: '?wait=30' }
  const { id, conversation_id } = await call('startRun', [], { workflow: 'x', labels: { order: '1' } })
  const { waiting } = await call('getRun', [id], undefined, settle)
  await rondo.until(async () => (await call('listRequests')).total > 0)
  await call('migrateRun', [id], { version: 'latest' }, settle)
  await call('getRequest', [id, waiting[0].id])
  await call('answerRequest', [id], { request_id: waiting[0].id, value: true, answered_by: 'sam' }, settle)
  await call('sendSignal', [id], { name: 'go' }, settle)
  await call('retryRun', [id], { version: 'latest' }, settle)
  await call('cancelRun', [(await call('forkRun', [id], { at: 1 }, settle)).id])
  await call('listEvents', [id])
  await call('getState', [id])
  await rondo.until(async () => (await call('listRuns')).items.length > 0)
  const batch = await call('createBatch', [], { action: 'retry', filter: { label: ['order:1'] }, dry_run: true })
  await rondo.until(async () => (await call('getBatch', [batch.id])).status === 'completed')
  expect((await call('getUsage', [], undefined, { query: '?group_by=label:order' })).items).not.toEqual([])
  await call('sendIntent', [], { domain: 'web', operation: 'check', parameters: { urls: [] } })
  model.next([{ tool: 'analyze_only', input: { text: 'Fine.' } }])
  const turn = await call('sendMessage', ['talk'], { text: 'Hello', user_id: 'u' }, settle)
  expect(turn.status).toBe('completed')
  const page = await call('listEvents', [turn.id])
  const { schema } = paths['/v1/runs/{id}/events'].get.responses[200].content['application/json']
  expect(faults(schema, { ...page, items: [{ ...page.items[0], type: 'run.failed' }] })).not.toEqual([])
  expect((await call('listMessages', ['talk'])).items).toHaveLength(4)
  const file = await call('uploadFile', ['talk'], 'Some notes', { headers: { 'content-type': 'text/plain' } })
  await call('downloadFile', ['talk', file.id])
  await call('chat', [], { id: 'page', messages: [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }] })
  for (const name of ['getChat', 'resumeChat', 'cancelChat']) await call(name, ['page'])
  await call('listModels')
  await call('createChatCompletion', [], { model: 'x', messages: [{ role: 'user', content: 'Hello' }] })
  await call('listOpenAiModels')
  await call('getOpenAiModel', ['x'])
  await call('getOpenAiModel', ['none'], undefined, { fails: true })
  await rondo.until(async () => (await call('listConversations')).items.length > 0)
  const { token } = await call('createToken', [], { user_id: 'u', workflows: ['x'] })
  const asUser = { ...settle, headers: { authorization: `Bearer ${token}` } }
  const own = await call('startRun', [], { workflow: 'x' }, asUser)
  await call('getConversation', [own.conversation_id], undefined, asUser)
  for (const name of ['exportUser', 'eraseUserMemory', 'revokeTokens', 'eraseUser']) await call(name, ['u'])
  const signature = `sha256=${createHmac('sha256', 'hook-secret').update('{}').digest('hex')}`
  await call('deliverWebhook', ['local', 'x'], {}, { headers: { 'x-hub-signature-256': signature } })
  for (const name of ['getConversation', 'deleteConversation']) await call(name, [conversation_id])
  for (const name of ['getHealth', 'getOpenApi', 'getCallbackSecret', 'getCaller']) await call(name)
  for (const noun of Object.keys(definitions).reverse()) await call(`delete${noun}`, ['x'])
  expect([...untried]).toEqual([])
})
