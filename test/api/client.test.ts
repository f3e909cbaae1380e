import { afterAll, describe, expect, it } from 'vitest'
import { createClient, RondoError, type RunEvent } from '../../src/client/index.ts'
import { startRig } from '../support/agent-rig.ts'
import { postTo } from '../support/outline.ts'
import { startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

const { rondo, service, script } = await startRig()
const client = createClient({ url: `${rondo.url}/` })
const { catalog, runs, conversations } = client
const wait = { wait: 30 }

await rondo.publish('workflows', chain('echo', { say: { type: 'transform' } }, { output: '${ input }' }))
await rondo.publish('workflows', chain('post', { send: postTo(`${service.url}/once`) }))
await rondo.publish(
  'workflows',
  chain(
    'ask',
    {
      ask: { type: 'human', prompt: 'How many?', schema: { type: 'integer' }, set: { n: '${ output }' } },
      hear: { type: 'wait', signal: 'go' },
    },
    { state: { n: { default: 0 } }, output: ['${ state.n }', '${ outputs.hear.data }'] },
  ),
)

async function collect(events: AsyncIterable<RunEvent>, onEvent?: (event: RunEvent) => unknown) {
  const seen: RunEvent[] = []
  for await (const event of events) {
    seen.push(event)
    await onEvent?.(event)
  }
  return seen
}

async function finish(id: string) {
  await runs.answer(id, 'req_1', 2, wait)
  return runs.signal(id, 'go', 'now', wait)
}

/** A `fetch` whose first `count` answers reach the server and are then spoiled. */
function spoiling(count: number, spoil: (response: Response) => Promise<Response> | Response) {
  let sent = 0
  const spoiled: typeof fetch = async (url, init) => {
    const response = await fetch(url, init)
    return ++sent > count ? response : spoil(response)
  }
  return { client: createClient({ url: rondo.url, fetch: spoiled }), sent: () => sent }
}

const lose = async (response: Response) => {
  await response.text()
  throw new TypeError('fetch failed')
}

/** Passes on the first `bytes` of a stream, then breaks the connection or closes it as if all were said. */
const cutAt = (bytes: number, how: 'error' | 'close') => async (response: Response) => {
  if (how === 'close' && !response.headers.get('content-type').includes('event-stream')) return response
  const reader = response.body.getReader()
  const chunks = [(await reader.read()).value.slice(0, bytes)]
  await reader.cancel()
  const pull = (controller) => (chunks.length > 0 ? controller.enqueue(chunks.pop()) : controller[how]())
  return new Response(new ReadableStream({ pull }), response)
}

describe('methods', () => {
  it('keeps the catalog', async () => {
    const first = await catalog.publish('workflows', 'kept', chain('kept', { a: { type: 'transform' } }))
    const source = 'nodes: { b: { type: transform } } # mine\nedges: [{ from: start, to: b }]'
    await catalog.publish('workflows', 'kept', source)
    expect(await catalog.get('workflows', 'kept')).toMatchObject({ source })
    expect(await catalog.get('workflows', 'kept', first.version)).toMatchObject({ definition: { nodes: { a: {} } } })
    expect(await catalog.graph('kept', first.version)).toMatch(/^flowchart TD[\s\S]*a - transform/)
    expect(await catalog.validate(chain('kept', { a: { type: 'transform' } }))).toEqual(first)

    const page = await catalog.list('workflows', { limit: 1 })
    expect((await catalog.list('workflows', { cursor: page.next_cursor })).items).not.toContainEqual(page.items[0])
    await catalog.delete('workflows', 'kept')
    await expect(catalog.get('workflows', 'kept')).rejects.toMatchObject({ code: 'workflow_not_found', status: 404 })
  })

  it('starts, answers, signals, reads and forks a run', async () => {
    const conversation_id = 'a/b ?#é'
    const { id, status } = await runs.start({ workflow: 'ask', conversation_id }, wait)
    expect(status).toBe('waiting')
    expect(await finish(id)).toMatchObject({ output: [2, 'now'] })
    expect(await runs.get(id)).toMatchObject({ status: 'completed' })
    expect((await runs.history(id, { after: 1, limit: 2 })).items.map(({ seq }) => seq)).toEqual([2, 3])
    expect([(await runs.state(id, 1)).state, (await runs.state(id)).state]).toEqual([{ n: 0 }, { n: 2 }])
    await rondo.until(async () => (await runs.list({ conversation_id, status: 'completed' })).items.length === 1)

    const fork = await runs.fork(id, { at: 1, state: { n: 9 } }, wait)
    expect(fork).toMatchObject({ status: 'waiting', state: { n: 9 } })
    expect(await runs.cancel(fork.id, wait)).toMatchObject({ status: 'cancelled' })
    expect((await conversations.get(conversation_id)).runs).toHaveLength(2)
  })

  it('retries a failed run', async () => {
    await rondo.publish('workflows', chain('flaky', { send: postTo(`${service.url}/flaky`) }))
    service.on('/flaky', (_, response) => void response.writeHead(400).end())
    const { id, status } = await runs.start({ workflow: 'flaky' }, wait)
    service.on('/flaky', () => ({}))
    expect([status, (await runs.retry(id, wait)).status]).toEqual(['failed', 'completed'])
    expect((await collect(runs.events(id))).at(-1).type).toBe('run.completed')
  })

  it('chats, sends intents and erases', async () => {
    script('Hello.')
    expect(await conversations.send('talk', { text: 'Hi', user_id: 'u' }, wait)).toMatchObject({
      output: { text: 'Hello.' },
    })
    expect((await conversations.messages('talk', { after: 1 })).items).toMatchObject([{ text: 'Hello.' }])
    await client.users.eraseMemory('u')
    await conversations.delete('talk')
    await expect(conversations.get('talk')).rejects.toMatchObject({ status: 404 })

    const intents = [{ domain: 'tea', operation: 'search' }]
    await rondo.publish('workflows', chain('tea', { offer: { type: 'reply', value: ['sencha'] } }, { intents }))
    expect(await client.intents.send(intents[0])).toMatchObject({ status: 'completed', results: ['sencha'] })
  })
})

describe('errors and retries', () => {
  it('throws a refusal with its faults, and does not send it again', async () => {
    const counted = spoiling(0, lose)
    const thrown = await counted.client.catalog.validate('name: x\nnodes: 1\nedges: []').catch((error) => error)
    expect(thrown).toBeInstanceOf(RondoError)
    expect(thrown).toMatchObject({ status: 422, code: 'invalid_definition', problem: { errors: [{ line: 2 }] } })
    expect(counted.sent()).toBe(1)
  })

  it.each([
    ['is lost', lose],
    ['is cut off', cutAt(10, 'error')],
    ["is a proxy's 502", () => new Response('<html>', { status: 502 })],
  ])('acts once when the answer %s', async (_, spoil) => {
    const flaky = spoiling(2, spoil)
    expect(await flaky.client.runs.start({ workflow: 'post' }, wait)).toMatchObject({ status: 'completed' })
    expect([flaky.sent(), service.callsTo('/once').length]).toEqual([3, 1])
  })

  it('repeats an answer, a signal and a deletion without harm', async () => {
    const { id } = await runs.start({ workflow: 'ask' }, wait)
    await spoiling(1, lose).client.runs.signal(id, 'go', 'now')
    expect(await spoiling(1, lose).client.runs.answer(id, 'req_1', 2, wait)).toMatchObject({ output: [2, 'now'] })
    expect((await rondo.events(id)).filter(({ type }) => type === 'signal.received')).toHaveLength(1)

    await catalog.publish('roles', 'brief', { instructions: 'Be brief.' })
    await spoiling(1, lose).client.catalog.delete('roles', 'brief')
    await expect(catalog.delete('roles', 'brief')).rejects.toMatchObject({ status: 404 })
  })

  it("honours the caller's own key, and gives up in the end", async () => {
    const start = () => runs.start({ workflow: 'echo' }, { idempotencyKey: 'mine' })
    expect((await start()).id).toBe((await start()).id)
    const hopeless = createClient({
      url: rondo.url,
      retries: 1,
      fetch: async (url, init) => lose(await fetch(url, init)),
    })
    await expect(hopeless.runs.list()).rejects.toThrow('fetch failed')
  })
})

describe('events', () => {
  it.each(['error', 'close'] as const)('gives each once when a connection ends in mid-event by %s', async (how) => {
    const { id } = await runs.start({ workflow: 'ask' }, wait)
    await finish(id)
    expect(await collect(spoiling(3, cutAt(500, how)).client.runs.events(id))).toEqual(await rondo.events(id))
  })

  it('goes on across a SIGKILL', async () => {
    const { id } = await runs.start({ workflow: 'ask' }, wait)
    let crashing: Promise<unknown> | undefined
    const seen = await collect(runs.events(id), ({ type }) => {
      if (type === 'run.waiting') crashing ??= rondo.restart().then(() => finish(id))
    })
    await crashing
    expect(seen).toEqual(await rondo.events(id))
    expect(seen.at(-1).type).toBe('run.completed')
  })

  it('ends at once after the end, and throws for a run that does not exist', async () => {
    const { id } = await runs.start({ workflow: 'echo' }, wait)
    const all = await collect(runs.events(id))
    expect(await collect(runs.events(id, { after: all.length - 1 }))).toEqual(all.slice(-1))
    expect(await collect(runs.events(id, { after: all.length }))).toEqual([])
    await expect(collect(runs.events('nonesuch'))).rejects.toMatchObject({ code: 'run_not_found' })
  })

  it.each(['run.started', 'run.waiting'])('throws on an abort at %s, and leaves the run alone', async (last) => {
    const { id } = await runs.start({ workflow: 'ask' }, wait)
    const controller = new AbortController()
    const types: string[] = []
    const following = collect(runs.events(id, { signal: controller.signal }), ({ type }) => {
      types.push(type)
      if (type === last) controller.abort()
    })
    await expect(following).rejects.toMatchObject({ name: 'AbortError' })
    expect(types.at(-1)).toBe(last)
    expect(await finish(id)).toMatchObject({ status: 'completed' })
  })
})

describe('keys', async () => {
  const apiKey = 'a-key-for-this-test-only'
  const guarded = await startRondo({ vars: { API_KEYS: { [apiKey]: { tenant: 'one', access: 'run' } } } })
  afterAll(guarded.stop)

  it('sends its key', async () => {
    const keyed = createClient({ url: guarded.url, apiKey })
    expect(await keyed.runs.list()).toEqual({ items: [], next_cursor: null })
    await expect(keyed.catalog.delete('roles', 'writer')).rejects.toMatchObject({ code: 'forbidden' })
    await expect(createClient({ url: guarded.url }).runs.list()).rejects.toMatchObject({ code: 'unauthorized' })
  })
})

describe('operations', () => {
  const listen = (timeout: string) => chain('listen', { hear: { type: 'wait', signal: 'go', timeout } })
  const stale = { status: 412, code: 'precondition_failed' }

  it('changes a definition only if it is as expected', async () => {
    const role = (instructions: string, precondition) =>
      catalog.publish('roles', 'guarded', { instructions }, precondition)
    const first = await role('One.', { createOnly: true })
    await expect(role('Two.', { createOnly: true })).rejects.toMatchObject(stale)
    const second = await role('Two.', { ifMatch: first.version })
    await expect(role('Three.', { ifMatch: first.version })).rejects.toMatchObject(stale)
    await expect(role('Three.', { ifMatch: '' })).rejects.toMatchObject(stale)
    await expect(catalog.delete('roles', 'guarded', { ifMatch: first.version })).rejects.toMatchObject(stale)

    // A change whose answer is lost must not be reported as refused.
    const rollback = spoiling(1, lose).client.catalog.rollback('roles', 'guarded', first.version, {
      ifMatch: second.version,
    })
    expect(await rollback).toEqual(first)
    const { items } = await catalog.versions('roles', 'guarded')
    expect(items.map(({ version }) => version)).toEqual([first.version, second.version])
    await expect(
      spoiling(1, lose).client.catalog.delete('roles', 'guarded', { ifMatch: first.version }),
    ).rejects.toThrow('fetch failed')
  })

  it('finds runs by their labels, sums them, and follows a batch over them', async () => {
    await catalog.publish('workflows', 'listen', listen('1d'))
    const labels = { shop: 'a:b&c=d', desk: '1' }
    const { id } = await runs.start({ workflow: 'listen', labels }, wait)
    await runs.start({ workflow: 'listen', labels: { ...labels, desk: '2' } }, wait)
    await rondo.until(async () => (await runs.list({ labels: { shop: labels.shop } })).items.length === 2)
    expect((await runs.list({ labels })).items).toMatchObject([{ id, labels }])
    await expect(runs.list({ labels: { 'shop:a': 'b&c=d' } })).rejects.toThrow('cannot have a colon')
    expect((await client.usage.get({ group_by: 'label:shop' })).items[0]).toMatchObject({ key: labels.shop, runs: 2 })

    const { version } = await catalog.publish('workflows', 'listen', listen('2d'))
    expect(await runs.migrate(id, 'latest')).toMatchObject({ version, status: 'waiting' })
    const batch = await client.batches.create({ action: 'cancel', filter: { labels } })
    const seen = []
    const ended = await spoiling(1, lose).client.batches.wait(batch.id, { onProgress: (now) => seen.push(now) })
    expect(ended).toMatchObject({ status: 'completed', matched: 1, done: 1 })
    expect([seen.at(-1), await client.batches.get(batch.id)]).toEqual([ended, ended])
    expect((await runs.get(id)).status).toBe('cancelled')
  })
})
