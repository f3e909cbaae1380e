import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest'
import { buildWorker } from '../support/build.ts'
import { createClient } from '../support/client.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { type Rondo, startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

// These tests build Workers of their own.
vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 })

const root = resolve(import.meta.dirname, '../..')
mkdirSync(join(root, '.build'), { recursive: true })
const home = mkdtempSync(join(root, '.build', 'extensions-'))
afterAll(() => rmSync(home, { recursive: true, force: true }))

function write(name: string, text: string): string {
  writeFileSync(join(home, name), text.replaceAll("'rondo/core'", "'../../src/core.ts'"))
  return join(home, name)
}

const page = readFileSync(join(root, 'docs/extensions.md'), 'utf8')
for (const [, name, text] of page.matchAll(/^```ts\n\/\/ (\S+)\n([\s\S]*?)^```$/gm)) write(name, text)

const CORE_CONFIG = 'bench/workers/core.toml'
const [ADMIN, RUNNER, STRANGER] = ['the-admin-key-of-acme', 'the-runner-key-of-acme', 'the-admin-key-of-bolt']
const API_KEYS = {
  [ADMIN]: { tenant: 'acme', access: 'admin' },
  [RUNNER]: { tenant: 'acme', access: 'run' },
  [STRANGER]: { tenant: 'bolt', access: 'admin' },
}
const waitsFor = (name: string, signal: string[]) =>
  chain(
    name,
    { opened: { type: 'reply', value: 'open' }, next: { type: 'wait', signal } },
    { intents: [{ domain: name, operation: 'open' }], early_intents: 'refuse', output: '${ outputs.next.name }' },
  )

describe("a core Worker with the manual's extension", () => {
  let rondo: Rondo
  let admin: ReturnType<typeof createClient>
  beforeAll(async () => {
    rondo = await startRondo({ entry: join(home, 'worker.ts'), config: CORE_CONFIG, vars: { API_KEYS } })
    admin = createClient(rondo.url, ADMIN)
  })
  afterAll(() => rondo.stop())
  const say = async (query: string, context = {}) => (await admin.post('/v1/intents', { query, context })).body

  it('reads its sentence, runs its workflow, and takes its signal only through its route', async () => {
    const { results, run_id, transaction_id } = await say('Post this to Pune')
    expect(results).toBe('PARCEL FOR PUNE')
    expect((await admin.post(`/v1/runs/${run_id}/signals`, { name: 'delivered' })).body.code).toBe('out_of_order')
    const forged = { domain: 'parcel', operation: 'delivered', context: { transaction_id } }
    expect((await admin.post('/v1/intents', forged)).body.error.code).toBe('out_of_order')
    expect((await say('delivered', { transaction_id })).code).toBe('unknown_intent')

    const deliver = async (key?: string) => (await rondo.post(`/parcels/${run_id}/delivered`, 'Asha', { key })).status
    expect([await deliver(), await deliver(RUNNER), await deliver(STRANGER)]).toEqual([401, 403, 404])
    expect([await deliver(ADMIN), await deliver(ADMIN)]).toEqual([200, 200])
    expect((await admin.settled(run_id)).output).toEqual({ signed_by: 'Asha' })
  })

  it('has nothing of the bundled extensions', async () => {
    const names = async (kind: string) =>
      (await admin.get(`/v1/${kind}`)).body.items.filter(({ bundled }) => bundled).map(({ name }) => name)
    expect(await names('workflows')).toEqual(['ship'])
    expect(await names('protocols')).toEqual(['fetch_page', 'http_request', 'label'])
    expect((await admin.post('/mcp', {})).body.detail).toContain('rondo/mcp')
    const tracker = await admin.put('/v1/protocols/tracker', {
      name: 'tracker',
      mcp: { url: 'https://example.com/mcp' },
    })
    expect(tracker.body.errors).toMatchObject([{ path: 'mcp', message: expect.stringContaining('rondo/mcp') }])
    expect((await rondo.post('/beckn/on_search', {})).status).toBe(404)
    expect((await say('book a cab from MG Road to the airport')).detail).toContain('parcel/ship ("post this to Pune")')
  })

  it('confirms only when told to outright', async () => {
    await admin.publish('workflows', waitsFor('loan', ['confirm']))
    const { transaction_id } = (await admin.post('/v1/intents', { domain: 'loan', operation: 'open' })).body
    for (const hedge of ['ok', 'confirm?', "don't confirm", 'confirm if it is cheap'])
      expect((await say(hedge, { transaction_id })).state, hedge).toBe('needs_clarification')
    expect((await say('confirm the loan', { transaction_id })).results).toBe('confirm')
  })

  it('chats, and deletes the conversation', async ({ onTestFinished }) => {
    const model = await startScriptedModel()
    onTestFinished(model.stop)
    await rondo.restart({ vars: model.vars })
    model.next(['Hello.'])
    expect((await admin.post('/v1/conversations/c/messages?wait=30', { text: 'Hi' })).body.output.text).toBe('Hello.')
    expect((await admin.delete('/v1/conversations/c')).status).toBe(204)
  })

  it('type-checks, with the objects and context that an extension adds', async () => {
    const include = ['parcels.ts', 'worker.ts', '../../test/support/notes-worker.ts', '../../workflows/*.d.ts']
    write('tsconfig.json', JSON.stringify({ extends: '../../tsconfig.json', include }))
    const tsc = promisify(execFile)(process.execPath, [join(root, 'node_modules/typescript/bin/tsc')], { cwd: home })
    expect((await tsc.catch((error) => error)).stdout).toBe('')
  })
})

describe('an extension with an object of its own', () => {
  let rondo: Rondo
  beforeAll(async () => {
    const binding = '{ name = "NOTES", class_name = "Notes" },'
    const text = readFileSync(join(root, CORE_CONFIG), 'utf8')
      .replace('bindings = [', `$&${binding}`)
      .replace('new_sqlite_classes = [', '$&"Notes", ')
    rondo = await startRondo({ entry: 'test/support/notes-worker.ts', config: write('notes.toml', text) })
  })
  afterAll(() => rondo.stop())

  it('has what it stored for a transaction erased with the conversation', async () => {
    const jot = { type: 'compute', protocol: 'jot', with: { text: 'milk' } }
    await rondo.publish('workflows', chain('jotter', { jot }, { intents: [{ domain: 'note', operation: 'jot' }] }))
    const { transaction_id, conversation_id } = (await rondo.post('/v1/intents', { domain: 'note', operation: 'jot' }))
      .body
    expect((await rondo.get(`/notes/${transaction_id}`)).body).toEqual({ note: 'milk' })
    await rondo.delete(`/v1/conversations/${conversation_id}`)
    expect((await rondo.get(`/notes/${transaction_id}`)).body).toEqual({ note: null })
  })

  it("replaces the core's definitions, and gives way to the Worker's", async () => {
    const instructions = async (role: string) => (await rondo.get(`/v1/roles/${role}`)).body.definition.instructions
    expect([await instructions('planner'), await instructions('writer')]).toEqual([
      'From the extension.',
      'From the Worker.',
    ])
  })

  it('names a binding that is missing', async () => {
    expect((await rondo.get('/unbound')).body).toMatchObject({
      code: 'invalid_settings',
      detail: expect.stringContaining('UNBOUND'),
    })
  })

  it('holds up nothing else while it fails to erase a transaction, which goes with the conversation', async () => {
    await rondo.restart({ vars: { RETENTION: '1s' } })
    const jot = { type: 'compute', protocol: 'jot', with: { text: '${ input.text }' } }
    await rondo.publish('workflows', chain('keeper', { jot }, { intents: [{ domain: 'note', operation: 'keep' }] }))
    const keep = (text: string) => {
      const context = { conversation_id: 'desk', transaction_id: text }
      return rondo.post('/v1/intents', { domain: 'note', operation: 'keep', parameters: { text }, context })
    }
    const note = async (transaction: string) => (await rondo.get(`/notes/${transaction}`)).body.note
    const listed = async () => (await rondo.get('/v1/runs?workflow=keeper')).body.items
    const patiently = { timeout: 20_000 }

    await keep('stuck')
    await expect.poll(() => rondo.logs.join(), patiently).toContain('the erasure of a transaction failed')
    expect((await keep('milk')).body.status).toBe('completed')
    await expect.poll(() => note('milk'), patiently).toBeNull()
    await expect.poll(listed, patiently).toEqual([])
    expect(await note('stuck')).toBe('stuck')

    await rondo.post('/notes/stuck/unstick', {})
    await rondo.delete('/v1/conversations/desk')
    expect(await note('stuck')).toBeNull()
  })

  it("adds to a custom orchestrator's context", async () => {
    await rondo.restart({ vars: { ORCHESTRATOR_TYPE: 'greeter' } })
    expect((await rondo.post('/v1/intents', { domain: 'a', operation: 'b' })).body.results).toEqual({
      greeting: expect.stringMatching(/^Hello, \w+$/),
      members: ['env', 'exactParameters', 'greeting', 'signal', 'storage', 'tenant'],
    })
  })
})

it('does not start a Worker with a broken manifest', async () => {
  const worker = readFileSync(join(home, 'worker.ts'), 'utf8').replace('extensions:', "manifests: ['name: torn'], $&")
  await expect(startRondo({ entry: write('torn.ts', worker), config: CORE_CONFIG })).rejects.toThrow(
    /protocol .*torn.*, given to createRondo/,
  )
})

it('names rondo/mcp when a core Worker calls an MCP server, and compensates nothing', async ({ onTestFinished }) => {
  const model = await startScriptedModel()
  onTestFinished(model.stop)
  const manifests = [
    { name: 'tracker', mcp: { url: 'http://127.0.0.1/mcp' } },
    { name: 'file_bug', mcp: { url: 'http://127.0.0.1/mcp', tool: 'file_bug' } },
  ]
  const worker = readFileSync(join(home, 'worker.ts'), 'utf8')
  const entry = write('no-mcp.ts', worker.replace('extensions:', `manifests: ${JSON.stringify(manifests)}, $&`))
  const rondo = await startRondo({ entry, config: CORE_CONFIG, vars: model.vars })
  onTestFinished(rondo.stop)
  await rondo.publish('roles', { name: 'triager', instructions: 'File bugs.', tools: ['tracker'] })
  const nodes = {
    call: {
      type: 'compute',
      protocol: 'file_bug',
      compensate: { type: 'compute', protocol: 'label', with: { city: 'Pune' } },
    },
    agent: { type: 'agent', role: 'triager', goal: 'File it' },
  }
  for (const [name, node] of Object.entries(nodes)) {
    await rondo.publish('workflows', chain(name, { node }))
    const run = (await rondo.post('/v1/runs?wait=30', { workflow: name })).body
    const events = (await rondo.get(`/v1/runs/${run.id}/events`)).body.items
    expect(events.filter(({ type }) => type === 'node.started')).toHaveLength(1)
    expect(run.error).toMatchObject({ code: 'protocol_unavailable', message: expect.stringContaining('rondo/mcp') })
  }
})

it("accepts an operation on_hold, but not from a sentence, while Beckn's on_order stays reserved", async ({
  onTestFinished,
}) => {
  const rondo = await startRondo()
  onTestFinished(rondo.stop)
  await rondo.publish('workflows', waitsFor('ticket', ['on_hold', 'on_order']))
  const send = async (body: object) => (await rondo.post('/v1/intents', body)).body
  const open = () => send({ domain: 'ticket', operation: 'open' })

  const { run_id, transaction_id } = await open()
  const context = { transaction_id }
  const refusal = { code: 'out_of_order', details: { expected: ['on_hold'] } }
  expect((await send({ domain: 'ticket', operation: 'on_order', context })).error).toMatchObject(refusal)
  expect((await rondo.post(`/v1/runs/${run_id}/signals`, { name: 'on_order' })).body.code).toBe('out_of_order')
  expect((await send({ query: 'on order', context })).code).toBe('unknown_intent')
  expect((await send({ domain: 'ticket', operation: 'on_hold', context })).results).toBe('on_hold')

  const spoken = await open()
  const unread = await send({ query: 'on hold', context: { transaction_id: spoken.transaction_id } })
  expect(unread.code).toBe('unknown_intent')
  expect(unread.detail).not.toContain('on_hold')
  expect((await rondo.get(`/v1/runs/${spoken.run_id}`)).body.status).toBe('waiting')

  // The same holds for a workflow that keeps early intents.
  await rondo.publish('workflows', { ...waitsFor('bill', ['on_payment']), early_intents: undefined })
  const bill = { transaction_id: (await send({ domain: 'bill', operation: 'open' })).transaction_id }
  expect((await send({ query: 'on payment', context: bill })).code).toBe('unknown_intent')
  expect((await send({ domain: 'bill', operation: 'on_payment', context: bill })).results).toBe('on_payment')

  await rondo.publish('workflows', waitsFor('call', ['put_on_hold']))
  const call = { transaction_id: (await send({ domain: 'call', operation: 'open' })).transaction_id }
  expect((await send({ query: 'put on hold if they call', context: call })).state).toBe('needs_clarification')
  expect((await send({ query: 'put on hold', context: call })).results).toBe('put_on_hold')

  const signalled = await open()
  await rondo.post(`/v1/runs/${signalled.run_id}/signals`, { name: 'on_hold' })
  expect((await rondo.settled(signalled.run_id)).output).toBe('on_hold')
})

it('bundles the core without Beckn, compromise, MCP or the sandbox, in at most 70% of the whole', async () => {
  async function bundleOf(entry: string, config?: string) {
    const { dir, modules } = await buildWorker(entry, config)
    return Buffer.concat(modules.map(({ path }) => readFileSync(join(dir, path))))
  }
  const [core, whole] = [await bundleOf('bench/workers/core.js', CORE_CONFIG), await bundleOf('src/worker.ts')]
  const partsOf = (bundle: Buffer) =>
    [/beckn/i, /node_modules\/compromise\//, /node_modules\/@modelcontextprotocol\//, /SandboxNetwork/].map((part) =>
      part.test(bundle.toString()),
    )
  expect(partsOf(whole)).toEqual([true, true, true, false])
  expect(partsOf(core)).toEqual([false, false, false, false])
  expect(core.length / whole.length).toBeLessThanOrEqual(0.7)
})
