import { afterAll, describe, expect, it } from 'vitest'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const SECRETS = { PIN: '1234', ELEVEN: '12345678901', TWELVE: '123456789012', TOKEN: 'tok>>>???~~~é-0123456789' }
const [rondo, service] = await Promise.all([startRondo({ vars: { SECRETS: { local: SECRETS } } }), startService()])
afterAll(() => Promise.all([rondo.stop(), service.stop()]))

const unique = () => `w${crypto.randomUUID().slice(0, 8)}`

describe('secrets', () => {
  /** What a protocol that has read the secret makes of this answer. */
  async function masked(secret, answer) {
    const name = unique()
    service.on(`/${name}`, () => answer)
    const headers = { 'x-key': `\${ string(size(secrets.${secret})) }` }
    await rondo.publish('protocols', { name, http: { url: `${service.url}/${name}`, headers } })
    await rondo.publish(
      'workflows',
      chain(name, { a: { type: 'compute', protocol: name } }, { output: '${ outputs.a }' }),
    )
    return (await rondo.run(name)).output
  }

  it.each(['PIN', 'ELEVEN'])('alter no number or key if they are as short as %s', async (name) => {
    const secret = SECRETS[name]
    const answer = { total: Number(secret), [secret]: true, [`sku${secret}`]: 1 }
    expect(await masked(name, { ...answer, said: `key ${secret}` })).toEqual({ ...answer, said: 'key [redacted]' })
  })

  it('are masked in numbers and keys from twelve characters', async () => {
    const answer = { total: Number(SECRETS.TWELVE), [SECRETS.TWELVE]: true }
    expect(await masked('TWELVE', answer)).toEqual({ total: '[redacted]', '[redacted]': true })
  })

  it('are warned of once if they are short, by name alone', async () => {
    await rondo.get('/health')
    const warnings = await rondo.until(() => {
      const found = rondo.logs.filter((line) => line.includes('under 12 characters'))
      return found.length > 0 && found
    })
    expect(warnings).toEqual([expect.stringContaining("'local.PIN, local.ELEVEN'")])
    expect(warnings[0]).not.toContain('1234')
  })

  it.each(['TOKEN', 'PIN'])('are masked at any offset in base64: %s', async (name) => {
    const encoders = [
      (bytes) => bytes.toString('base64'),
      (bytes) => bytes.toString('base64url'),
      (bytes) => encodeURIComponent(bytes.toString('base64')),
    ]
    const echoes = ['', 'a:', 'ab:', 'abc:'].flatMap((before) =>
      ['', ':', ':x', ':xy'].flatMap((after) =>
        encoders.map((encode) => ({ before, after, text: encode(Buffer.from(before + SECRETS[name] + after)) })),
      ),
    )
    const output = await masked(
      name,
      echoes.map(({ text }) => `Basic ${text}`),
    )
    for (const [index, { before, after }] of echoes.entries()) {
      const [start, end] = decodeURIComponent(output[index]).slice('Basic '.length).split('[redacted]')
      // Only the characters that hold some bits of the text around the secret are left.
      expect(start.length).toBe(Math.ceil((before.length * 4) / 3))
      expect(end.replaceAll('=', '').length).toBeLessThanOrEqual(after ? Math.ceil((after.length * 4) / 3) + 1 : 0)
    }
  })
})

describe('an id that is accepted', () => {
  const ids = {
    '207 emoji': '😀'.repeat(207),
    '256 emoji': '😀'.repeat(256),
    '256 Han characters': '語'.repeat(256),
    'URL syntax': 'a/b?c#d%2F%25 %zz+\\..',
    'a byte order mark': '\ufeffa',
    'a space': ' ',
  }

  it.each(Object.entries(ids))('works on every route: %s', async (_, id) => {
    const name = unique()
    const ask = { type: 'human', prompt: 'Go on?', memory: { write: { text: 'noted', scope: 'user' } } }
    const intents = [{ domain: name, operation: 'begin' }]
    await rondo.publish('workflows', chain(name, { ask }, { intents }))
    const run = await rondo.run(name, {}, { conversation_id: id, user_id: id, callback_url: `${service.url}/${name}` })
    const [path, segment] = [`/v1/runs/${run.id}`, encodeURIComponent(id)]
    expect((await rondo.get(path)).body).toMatchObject({ status: 'waiting', conversation_id: id })
    expect((await rondo.get(`/v1/conversations/${segment}`)).body).toMatchObject({ id, runs: [{ id: run.id }] })
    for (const part of [`${path}/events`, `${path}/state`, `/v1/conversations/${segment}/messages`])
      expect((await rondo.get(part)).status).toBe(200)
    expect((await rondo.post(`${path}/signals`, { name: id })).status).toBe(200)
    const answer = { request_id: run.waiting[0].id, value: 'yes' }
    expect((await rondo.post(`${path}/answers?wait=30`, answer)).body.status).toBe('completed')
    const fork = (await rondo.post(`${path}/fork?wait=30`, { at: 1 })).body
    expect((await rondo.post(`/v1/runs/${fork.id}/cancel?wait=30`, {})).body.status).toBe('cancelled')
    await rondo.until(async () => (await rondo.get(`/v1/runs?conversation_id=${segment}`)).body.items.length === 2)
    await rondo.until(() => service.callsTo(`/${name}`).some(({ body }) => body.run_id === run.id))

    const intent = await rondo.post('/v1/intents?wait=0', { ...intents[0], context: { transaction_id: id } })
    expect((await rondo.get(`/v1/runs/${intent.body.run_id}`)).body.transaction_id).toBe(id)
    expect((await rondo.delete(`/v1/users/${segment}/memory`)).status).toBe(204)
    expect((await rondo.delete(`/v1/conversations/${segment}`)).status).toBe(204)
    expect((await rondo.get(path)).status).toBe(404)
  })

  it('has at most 256 characters', async () => {
    const answer = await rondo.post('/v1/runs', { workflow: 'any', conversation_id: '😀'.repeat(257) })
    expect(answer).toMatchObject({ status: 422, body: { errors: [{ path: 'conversation_id' }] } })
  })
})

describe('publishing with keys in another order', () => {
  const [ab, ba] = [
    { a: 1, b: 2 },
    { b: 2, a: 1 },
  ]
  const giving = (name, value, first = {}) =>
    chain(name, { ...first, give: { type: 'transform', value } }, { output: '${ outputs.give }' })
  const order = async (run) => Object.keys((await run).output).join('')

  it('runs what was published last, under the same version', async () => {
    const name = unique()
    const { version } = await rondo.publish('workflows', giving(name, ab))
    const run = (extra = {}) => order(rondo.run(name, {}, { conversation_id: name, ...extra }))
    for (const value of [ab, ba, ab, ba]) {
      expect((await rondo.publish('workflows', giving(name, value))).version).toBe(version)
      expect([await run(), await run({ version })]).toEqual(Array(2).fill(Object.keys(value).join('')))
    }
    const { body } = await rondo.get(`/v1/workflows/${name}`)
    expect(Object.keys(body.definition.nodes.give.value)).toEqual(['b', 'a'])
    expect(body).not.toHaveProperty('digest')

    // A new isolate finds the first order in KV.
    await rondo.restart()
    expect(await run()).toBe('ba')
    await rondo.publish('workflows', giving(name, { c: 3 }))
    expect([await run(), await run({ version })]).toEqual(['c', 'ba'])
  })

  it('leaves a run under way with the order that it started with', async () => {
    const name = unique()
    const first = { ask: { type: 'human', prompt: 'Go on?' } }
    const runs = []
    for (const value of [ab, ba]) {
      await rondo.publish('workflows', giving(name, value, first))
      runs.push(await rondo.run(name))
    }
    await rondo.restart()
    const orders = []
    for (const { id, waiting } of runs.toReversed()) {
      const answer = rondo.post(`/v1/runs/${id}/answers?wait=30`, { request_id: waiting[0].id, value: 'yes' })
      orders.push(await order(answer.then(({ body }) => body)))
    }
    expect(orders).toEqual(['ba', 'ab'])
  })

  it('holds for a protocol that a workflow calls', async () => {
    const name = unique()
    for (const body of [ab, ba]) {
      await rondo.publish('protocols', { name, http: { url: `${service.url}/${name}`, method: 'POST', body } })
      if (body === ab) await rondo.publish('workflows', chain(name, { call: { type: 'compute', protocol: name } }))
      await rondo.run(name, {}, { conversation_id: name })
    }
    expect(service.callsTo(`/${name}`).map(({ raw }) => raw)).toEqual(['{"a":1,"b":2}', '{"b":2,"a":1}'])
  })

  it('holds for a bundled definition', async () => {
    const { version, definition } = (await rondo.get('/v1/workflows/analyze_only')).body
    const { emotion, entities } = definition.output
    const keys = async () => Object.keys((await rondo.run('analyze_only', { text: 'Hello' })).output)
    expect((await rondo.publish('workflows', { ...definition, output: { entities, emotion } })).version).toBe(version)
    expect(await keys()).toEqual(['entities', 'emotion'])
    await rondo.delete('/v1/workflows/analyze_only')
    expect(await keys()).toEqual(['emotion', 'entities'])
  })
})

describe('a conversation channel that changes between versions', () => {
  const writing = (name, channel, key = 'seen') =>
    chain(
      name,
      { add: { type: 'transform', set: { [key]: '${ input.n }' } } },
      { state: { [key]: { scope: 'conversation', ...channel } } },
    )
  const run = (name, n) => rondo.run(name, { n }, { conversation_id: name })
  const REMEDY = 'rename it, or `reset` it'

  it.each([
    ['reducer', { reducer: 'sum' }, { reducer: 'append' }, [2]],
    ['reducer', { reducer: 'append' }, { reducer: 'current + update', default: 0 }, 2],
    [
      'schema',
      { reducer: 'append' },
      { reducer: 'append', schema: { type: 'array', items: { maximum: 3 }, maxItems: 9 } },
      [2],
    ],
  ])('is warned of, and fails with a remedy that works: its %s', async (key, before, after, fresh) => {
    const name = unique()
    expect((await rondo.publish('workflows', writing(name, before))).warnings).toEqual([])
    await run(name, 5)
    expect((await rondo.publish('workflows', writing(name, after))).warnings).toMatchObject([
      { path: `state.seen.${key}`, message: expect.stringContaining(REMEDY) },
    ])
    expect((await run(name, 2)).error.message).toContain(REMEDY)

    expect((await rondo.publish('workflows', writing(name, after, 'renamed'))).warnings).toEqual([])
    expect((await run(name, 2)).output).toEqual({ renamed: fresh })
  })

  it('can be converted with `reset`, and so loses nothing', async () => {
    const name = unique()
    await rondo.publish('workflows', writing(name, { reducer: 'sum' }))
    await run(name, 5)
    const next = writing(name, { reducer: 'append' })
    const convert = { type: 'transform', value: '${ state.seen }', reset: ['seen'], set: { seen: '${ output }' } }
    const edges = [
      { from: 'start', if: 'type(state.seen) != list', to: 'convert', else: 'add' },
      { from: 'convert', to: 'add' },
    ]
    await rondo.publish('workflows', { ...next, nodes: { convert, ...next.nodes }, edges })
    expect([(await run(name, 2)).output, (await run(name, 3)).output]).toEqual([{ seen: [5, 2] }, { seen: [5, 2, 3] }])
  })

  it('is not blamed for an update of the wrong type', async () => {
    const name = unique()
    await rondo.publish('workflows', writing(name, { reducer: 'sum' }))
    await run(name, 5)
    expect((await run(name, 'two')).error.message).toBe('state.seen: the reducer sum needs a number, got a string')
  })
})
