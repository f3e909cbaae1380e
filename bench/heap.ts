import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { type Rondo, startRondo } from '../test/support/server.ts'
import { reply, type Service, startService } from '../test/support/service.ts'
import {
  type Bounded,
  childRuns,
  compensated,
  counted,
  errorPages,
  keptPages,
  publishBounds,
  signalledWaits,
} from './bounds.ts'
import { timed } from './scenario.ts'

const MIB = 1024 * 1024
const { positionals: chosen, values: flags } = parseArgs({
  allowPositionals: true,
  options: { ceiling: { type: 'string', default: '64' } },
})
// Left alone, V8 lets garbage pile up. Under a ceiling it collects in time, or else workerd dies.
process.env.MINIFLARE_WORKERD_V8_FLAGS = `--max-old-space-size=${flags.ceiling} --max-semi-space-size=4`

type Usage = { usedSize: number; backingStorageSize?: number }
type Load = { rondo: Rondo; service: Service; measure(name: string, act: () => Promise<unknown>): Promise<void> }

async function inspect(rondo: Rondo) {
  const url = await rondo.inspectorUrl()
  const socket = new WebSocket(url, { headers: { origin: 'http://localhost' } })
  await once(socket, 'open')
  // Miniflare's proxy throws if a message comes before its own connection to workerd has opened.
  await sleep(500)
  const waiting = new Map<number, (usage: Usage) => void>()
  socket.addEventListener('message', ({ data }) => {
    const { id, result } = JSON.parse(data)
    waiting.get(id)?.(result)
  })
  const ask = (method: string) =>
    new Promise<Usage>((resolve) => {
      const id = waiting.size + 1
      waiting.set(id, resolve)
      socket.send(JSON.stringify({ id, method }))
    })
  return {
    async bytes() {
      const { usedSize, backingStorageSize = 0 } = await ask('Runtime.getHeapUsage')
      return usedSize + backingStorageSize
    },
    async collect() {
      let isDone = false
      void ask('HeapProfiler.collectGarbage').then(() => (isDone = true))
      // workerd gets round to it only while it serves a request.
      await rondo.until(() => rondo.get('/health').then(() => isDone))
    },
    closed: once(socket, 'close'),
    close: () => socket.close(),
  }
}

/** Prints the most that was seen between two turns of the event loop, garbage included, and what is still held after. */
async function measure(rondo: Rondo, name: string, act: () => Promise<unknown>) {
  const heap = await inspect(rondo)
  let [peak, isOver] = [0, false]
  async function sample() {
    while (!isOver) {
      peak = Math.max(peak, await heap.bytes())
      await sleep(10)
    }
  }
  try {
    const died = heap.closed.then(() => assert.fail('the inspector closed: workerd may have run out of memory'))
    const acted = timed(act).finally(() => (isOver = true))
    const [{ ms }] = await Promise.race([died, Promise.all([acted, sample()])])
    await heap.collect()
    const sizes = [peak, await heap.bytes()].map((bytes) => `${Math.round(bytes / 1e6)} MB`)
    console.log(`| ${name} | ${sizes.join(' | ')} | ${(ms / 1_000).toFixed(1)} s |`)
  } catch (error) {
    console.log(`| ${name} | failed | | |`)
    throw error
  } finally {
    // The inspector takes one client at a time.
    heap.close()
    await heap.closed
    await sleep(500)
  }
}

async function completion(rondo: Rondo, { id }: { id: string }) {
  let run = await rondo.settled(id)
  while (!run.ended_at) run = await rondo.settled(id)
  assert.equal(run.status, 'completed')
}

const chain = (nodes: object) =>
  ['start', ...Object.keys(nodes)].slice(0, -1).map((from, index) => ({ from, to: Object.keys(nodes)[index] }))

const shapes = {
  text: (bytes: number, seed: number) => String(seed).padEnd(bytes, 'lorem ipsum '),
  objects: (bytes: number, seed: number) =>
    Array.from({ length: bytes / 32 }, (_, index) => ({
      id: 100_000 + index,
      name: `n${seed % 10}${1000 + (index % 9000)}`,
    })),
}

/** A 4 MiB input, 10,000 map items, and 15 MiB of state, which is also the output. */
const largest =
  (shape: keyof typeof shapes) =>
  async ({ rondo, service, measure }: Load) => {
    service.on('/part', () => shapes[shape](MIB * 0.97, service.calls.length))
    await rondo.publish('protocols', { name: 'part', http: { url: `${service.url}/part` } })
    await rondo.publish('workflows', {
      name: 'largest',
      state: { parts: { reducer: 'append', default: [] } },
      nodes: {
        wide: { type: 'map', over: '${ range(10000) }', each: { type: 'transform', value: '${ item }' } },
        part: { type: 'compute', protocol: 'part', set: { parts: ['${ output }'] } },
        pause: { type: 'wait', signal: 'go' },
      },
      edges: [
        { from: 'start', to: 'wide' },
        { from: 'wide', to: 'part' },
        { from: 'part', if: 'size(state.parts) < 15', to: 'part', else: 'pause' },
      ],
    })
    const { id } = await rondo.start('largest', { value: shapes[shape](MIB * 3.9, 0) })
    const drain = async (type: string) => {
      for await (const { event } of (await rondo.stream(`/v1/runs/${id}/events`)).events) if (event === type) return
      assert.fail(`no ${type}`)
    }
    await measure(`Largest run as ${shape}: run and streamed`, () => drain('run.waiting'))
    await rondo.restart()
    await measure(`Largest run as ${shape}: recovered and completed`, async () => {
      await rondo.post(`/v1/runs/${id}/signals`, { name: 'go' })
      await drain('run.completed')
    })
    await measure(`Largest run as ${shape}: read back`, async () =>
      assert.equal((await rondo.settled(id)).output.parts.length, 15),
    )
  }

const wide =
  (name: string, count: number, bytes: number, each: object, concurrency?: number) =>
  async ({ rondo, service, measure }: Load) => {
    service.on('/take', () => sleep(50, {}))
    await rondo.publish('protocols', { name: 'take', http: { url: `${service.url}/take` } })
    const call = { a: { type: 'compute', protocol: 'take' } }
    await rondo.publish('workflows', { name: 'inner', nodes: call, edges: chain(call) })
    const item = { ...each, with: { text: '${ item } ${ input.text }' } }
    const nodes = { wide: { type: 'map', over: `\${ range(${count}) }`, each: item, concurrency } }
    await rondo.publish('workflows', { name: 'wide', nodes, edges: chain(nodes) })
    await measure(name, async () => completion(rondo, await rondo.start('wide', { text: shapes.text(bytes, 0) })))
  }

async function queue({ rondo, service, measure }: Load) {
  const held = service.hold('/slow')
  await rondo.publish('protocols', { name: 'slow', http: { url: `${service.url}/slow` } })
  const nodes = { a: { type: 'compute', protocol: 'slow', timeout: '10m' } }
  await rondo.publish('workflows', { name: 'queued', nodes, edges: chain(nodes) })
  await measure('Queue of 100 runs, 3.9 MiB of input each', async () => {
    let id = ''
    for (let count = 0; count <= 100; count++)
      ({ id } = await rondo.start('queued', { text: shapes.text(MIB * 3.9, count) }, { conversation_id: 'one' }))
    held.release()
    await completion(rondo, { id })
  })
}

/** The largest files, and then the largest that a model is sent. */
async function files({ rondo, service, measure }: Load) {
  const pdf = (bytes: number) => Buffer.concat([Buffer.from('%PDF-'), randomBytes(bytes - 5)])
  const [largest, url] = [pdf(20 * MIB), `${rondo.url}/v1/conversations/one/files`]
  const upload = async (body: Buffer) => (await (await fetch(url, { method: 'POST', body })).json()) as { id: string }
  const answer = { choices: [{ index: 0, delta: { content: 'Read.' }, finish_reason: 'stop' }] }
  service.on('/chat/completions', () =>
    reply(200, `data: ${JSON.stringify(answer)}\n\n`, { 'content-type': 'text/event-stream' }),
  )
  await measure('Four files of 20 MiB, uploaded and downloaded at once', () =>
    Promise.all(
      Array.from({ length: 4 }, async () => {
        const response = await fetch(`${url}/${(await upload(largest)).id}`)
        assert.ok(largest.equals(Buffer.from(await response.arrayBuffer())))
      }),
    ),
  )
  await rondo.restart({ vars: { MODEL: 'openai:reader', OPENAI_BASE_URL: service.url } })
  const sent = [(await upload(pdf(8 * MIB))).id, (await upload(largest)).id]
  const each = { type: 'agent', role: 'assistant', goal: 'Read these', files: sent }
  const nodes = { wide: { type: 'map', over: '${ range(6) }', each } }
  await rondo.publish('workflows', { name: 'readers', nodes, edges: chain(nodes) })
  await measure('Map of 6 agents, each given PDFs of 8 and 20 MiB', async () =>
    completion(rondo, await rondo.start('readers', {}, { conversation_id: 'one' })),
  )
  assert.ok(service.calls.every(({ raw }) => raw.length > 8 * MIB))
}

const bounded =
  (name: string, count: number, work: Bounded) =>
  async ({ rondo, service, measure }: Load) => {
    await publishBounds(rondo, service)
    await measure(name, () => work(rondo, service, count))
  }

const loads: Record<string, (load: Load) => Promise<void>> = {
  idle: ({ rondo, measure }) => measure('Idle', () => rondo.get('/health')),
  text: largest('text'),
  objects: largest('objects'),
  calls: wide('Map of 40 calls, 3.9 MiB of input each', 40, MIB * 3.9, { type: 'compute', protocol: 'take' }),
  subgraphs: wide(
    'Map of 200 subgraphs, 16 at once, 1 MiB of input each',
    200,
    MIB,
    { type: 'subgraph', workflow: 'inner' },
    16,
  ),
  unlimited: wide('The same, with no `concurrency`', 200, MIB, { type: 'subgraph', workflow: 'inner' }),
  queue,
  files,
  compensations: bounded(
    '300 steps that each answer 1 MiB, all compensated',
    300,
    compensated('bookings', MIB, 'stopped'),
  ),
  owed: bounded(
    'The same, stopped since each compensation reads the whole answer',
    300,
    compensated('bookings_read_whole', MIB, 'limit_exceeded'),
  ),
  keep: bounded('Map of 10,000 requests with `keep`', 10_000, keptPages),
  settled: bounded('Settled map of 10,000 error pages of 16 KB', 10_000, errorPages),
  waits: bounded('Map of 10,000 waits, each signalled', 10_000, signalledWaits),
  tags: bounded('Map of 10,000 subgraphs under `limits.tags`', 10_000, counted('tagged')),
  tenth: bounded('Job of 10,000 calls as 10 child runs', 10_000, childRuns('job')),
  job: bounded('Job of 100,000 calls as 100 child runs', 100_000, childRuns('job')),
  few: bounded('Map of 500 children of one call, with no `concurrency`', 500, childRuns('small_children')),
  many: bounded('Map of 5,000 children of one call, with no `concurrency`', 5_000, childRuns('small_children')),
}

console.log('| Load | Peak | Held after | Time |\n|---|---:|---:|---:|')
for (const [name, load] of Object.entries(loads)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue
  const [rondo, service] = await Promise.all([startRondo({ entry: 'src/worker.ts', inspect: true }), startService()])
  try {
    await load({ rondo, service, measure: (label, act) => measure(rondo, label, act) })
  } catch (error) {
    console.error(`${name}: ${String(error).slice(0, 300)}`)
    process.exitCode = 1
  } finally {
    await Promise.all([rondo.stop(), service.stop()])
  }
}
