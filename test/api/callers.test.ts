import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { startRig } from '../support/agent-rig.ts'
import { createClient, type Untyped, until } from '../support/client.ts'
import { chain } from '../support/workflows.ts'

// Every route against every kind of caller. A route without a row fails the first test.

const API_KEYS = {
  admin: { tenant: 'acme', access: 'admin' },
  run: { tenant: 'acme', access: 'run' },
  otherTenant: { tenant: 'bolt', access: 'admin' },
}
const { rondo, script } = await startRig({ API_KEYS, PUBLIC_URL: 'https://rondo.example' })
const [acme, bolt] = [createClient(rondo.url, 'admin'), createClient(rondo.url, 'otherTenant')]
script('Hello.')

const ask = { type: 'human', prompt: 'Go?', by: ['staff'] }
const DEFINITIONS = {
  Workflow: chain('kept', { ask }, { intents: [{ domain: 'shop', operation: 'open' }] }),
  Protocol: { name: 'kept', code: 'throws' },
  Role: { name: 'kept', instructions: 'Be brief.' },
  Trigger: { name: 'kept', webhook: { verify: 'github', secret: 'HOOK' }, workflow: 'kept' },
}
for (const tenant of [acme, bolt])
  for (const [noun, definition] of Object.entries(DEFINITIONS))
    await tenant.publish(`${noun.toLowerCase()}s` as Untyped, definition)

async function mint(tenant, user_id, grant = {}) {
  return (await tenant.post('/v1/tokens', { user_id, roles: ['kept'], workflows: ['kept'], ...grant })).body.token
}
const expired = await mint(acme, 'late', { expires_in: '1s' })
await sleep(1_000)

/** The token, claiming to be another user's. */
function altered(token, sub) {
  const [header, claims, signature] = token.split('.')
  const changed = { ...JSON.parse(Buffer.from(claims, 'base64url').toString()), sub }
  return [header, Buffer.from(JSON.stringify(changed)).toString('base64url'), signature].join('.')
}

const CALLERS = {
  none: () => undefined,
  expired: () => expired,
  altered: async ({ user }) => altered(await mint(acme, `${user}-other`), user),
  otherUser: ({ user }) => mint(acme, `${user}-other`),
  // The same user id, in another tenant.
  otherTenantsUser: ({ user }) => mint(bolt, user, { groups: ['staff'] }),
  otherTenant: () => 'otherTenant',
  member: ({ user }) => mint(acme, `${user}-staff`, { groups: ['staff'] }),
  owner: ({ token }) => token,
  run: () => 'run',
  admin: () => 'admin',
}

const OK = 'ok'
const everyone = (status) => Object.fromEntries(Object.keys(CALLERS).map((caller) => [caller, status]))
const KNOWN = { ...everyone(OK), none: 401, expired: 401, altered: 401 }
const OWNER = { ...KNOWN, otherUser: 404, member: 404, otherTenantsUser: 404, otherTenant: 404 }
/** In another tenant, the same id names another conversation. */
const OWNER_WRITES = { ...OWNER, otherTenantsUser: OK, otherTenant: OK }
const KEYS = { ...KNOWN, otherUser: 403, member: 403, otherTenantsUser: 403, owner: 403 }
const ADMINS = { ...KEYS, run: 403 }
const KEYS_ON_A_RUN = { ...KEYS, otherTenant: 404 }

const run = (owned) => [owned.run]
const conversation = (owned) => [owned.conversation]
const user = (owned) => [owned.user]
const kept = () => ['kept']

const BATCH = { action: 'cancel', filter: { workflow: 'kept' }, dry_run: true }
const batch = (await acme.post('/v1/batches', BATCH)).body

/** By operation: the status for each caller, the values of its path, and its body. */
const ROWS: Record<string, [object, ((owned) => string[])?, ((owned) => unknown)?]> = {
  startRun: [OWNER_WRITES, undefined, (o) => ({ workflow: 'kept', conversation_id: o.conversation })],
  listRuns: [KNOWN],
  getRun: [OWNER, run],
  listEvents: [OWNER, run],
  cancelRun: [OWNER, run],
  answerRequest: [{ ...OWNER, owner: 403, member: OK }, run, () => ({ request_id: 'req_1', value: true })],
  getRequest: [{ ...OWNER, owner: 403, member: OK }, (o) => [o.run, 'req_1']],
  sendSignal: [KEYS_ON_A_RUN, run, () => ({ name: 'go' })],
  // The run has not failed.
  retryRun: [{ ...KEYS_ON_A_RUN, run: 409, admin: 409 }, run],
  migrateRun: [KEYS_ON_A_RUN, run, () => ({ version: 'latest' })],
  createBatch: [KEYS, undefined, () => BATCH],
  getBatch: [KEYS_ON_A_RUN, () => [batch.id]],
  getUsage: [KEYS],
  forkRun: [KEYS_ON_A_RUN, run, () => ({ at: 1 })],
  getState: [KEYS_ON_A_RUN, run],
  sendIntent: [
    OWNER_WRITES,
    undefined,
    (o) => ({ domain: 'shop', operation: 'open', context: { conversation_id: o.conversation } }),
  ],
  listRequests: [KNOWN],
  listConversations: [KNOWN],
  getConversation: [OWNER, conversation],
  deleteConversation: [OWNER, conversation],
  sendMessage: [OWNER_WRITES, conversation, () => ({ text: 'Hello', role: 'kept' })],
  listMessages: [OWNER, conversation],
  chat: [
    OWNER_WRITES,
    undefined,
    (o) => ({
      id: o.conversation,
      role: 'kept',
      messages: [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }],
    }),
  ],
  // A chat that does not exist yet is an empty one.
  getChat: [OWNER_WRITES, conversation],
  resumeChat: [OWNER_WRITES, conversation],
  cancelChat: [OWNER_WRITES, conversation],
  uploadFile: [OWNER_WRITES, conversation, () => 'notes'],
  downloadFile: [OWNER, (o) => [o.conversation, o.file]],
  createToken: [KEYS, undefined, (o) => ({ user_id: o.user })],
  revokeTokens: [KEYS, user],
  eraseUserMemory: [KEYS, user],
  exportUser: [KEYS, user],
  eraseUser: [KEYS, user],
  listModels: [ADMINS],
  getCallbackSecret: [ADMINS],
  getCaller: [KEYS],
  validateWorkflow: [KEYS, undefined, () => DEFINITIONS.Workflow],
  drawWorkflow: [KEYS, kept],
  createChatCompletion: [KEYS, undefined, () => ({ model: 'kept', messages: [{ role: 'user', content: 'Hello' }] })],
  listOpenAiModels: [KEYS],
  getOpenAiModel: [KEYS, kept],
  getHealth: [everyone(OK)],
  getOpenApi: [everyone(OK)],
  getSchema: [everyone(OK), () => ['workflow.json']],
  // Only a signature counts here.
  deliverWebhook: [everyone(401), () => ['acme', 'kept'], () => ({})],
  mcp: [KEYS, undefined, () => ({ jsonrpc: '2.0', id: 1, method: 'tools/list' })],
}
for (const [noun, definition] of Object.entries(DEFINITIONS)) {
  const { version } = (await acme.get(`/v1/${noun.toLowerCase()}s/kept`)).body
  ROWS[`list${noun}s`] = [KEYS]
  ROWS[`list${noun}Versions`] = [KEYS, kept]
  ROWS[`rollback${noun}`] = [ADMINS, kept, () => ({ version })]
  ROWS[`get${noun}`] = [KEYS, kept]
  ROWS[`put${noun}`] = [ADMINS, () => ['spare'], () => ({ ...definition, name: 'spare', intents: undefined })]
  ROWS[`delete${noun}`] = [ADMINS, () => ['spare']]
}

const { paths } = (await rondo.get('/openapi.json')).body
const OPERATIONS = Object.fromEntries([
  ...Object.entries<Untyped>(paths).flatMap(([path, methods]) =>
    Object.entries<Untyped>(methods).map(([method, { operationId }]) => [operationId, [method.toUpperCase(), path]]),
  ),
  ['mcp', ['POST', '/mcp']],
])

let count = 0
/** A new user, with a conversation in which a run waits for staff. */
async function newOwner() {
  const [user, conversation] = [`user${++count}`, `talk${count}`]
  const token = await mint(acme, user)
  const { id } = await acme.run('kept', { note: 'PRIVATE' }, { user_id: user, conversation_id: conversation })
  const file = (await acme.post(`/v1/conversations/${conversation}/files`, 'notes')).body.id
  return { user, token, conversation, file, run: id }
}

it('has a row for every route', () => {
  expect(Object.keys(ROWS).sort()).toEqual(Object.keys(OPERATIONS).sort())
})

it.each(Object.keys(ROWS))('%s', async (operation) => {
  const [expected, valuesOf, bodyOf] = ROWS[operation]
  const [method, pattern] = OPERATIONS[operation]
  const found = {}
  let owned = await newOwner()
  if (/^list(Runs|Requests|Conversations)/.test(operation))
    await until(async () => JSON.stringify((await acme.get(`${pattern}?limit=200`)).body).includes(owned.conversation))
  for (const [caller, bearerOf] of Object.entries(CALLERS)) {
    const values = valuesOf?.(owned) ?? []
    const path = pattern.replace(/\{\w+\}/g, () => values.shift())
    const headers = operation === 'mcp' ? { accept: 'application/json, text/event-stream' } : {}
    const { status, body } = await rondo.request(method, path, {
      key: await bearerOf(owned),
      body: bodyOf?.(owned),
      headers,
    })
    found[caller] = status < 300 ? OK : status

    const text = JSON.stringify(body)
    if (!['run', 'admin'].includes(caller)) expect(text, caller).not.toContain('PRIVATE')
    if (!['run', 'admin', 'otherTenant'].includes(caller)) expect(text, caller).not.toContain('rondo.example')
    if (!['run', 'admin', 'owner', 'member'].includes(caller)) expect(text, caller).not.toContain(owned.run)
    if (method !== 'GET' && status < 300) owned = await newOwner()
  }
  expect(found).toEqual(expected)
})

it.each(['otherUser', 'member', 'otherTenantsUser'])('streams nothing of a run to %s', async (caller) => {
  const owned = await newOwner()
  const { response } = await rondo.stream(`/v1/runs/${owned.run}/events`, { key: await CALLERS[caller](owned) })
  expect([response.status, (await response.json()).code]).toEqual([404, 'run_not_found'])
})
