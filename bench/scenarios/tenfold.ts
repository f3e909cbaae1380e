import assert from 'node:assert/strict'
import type { StreamEvent } from '../../test/support/client.ts'
import {
  type Bounded,
  childRuns,
  compensated,
  counted,
  errorPages,
  keptPages,
  publishBounds,
  signalledWaits,
  straySignals,
} from '../bounds.ts'
import { prose } from '../model.ts'
import { type Measure, range, repeat, type Scenario, timed, type World } from '../scenario.ts'
import { type Engine, startEngine } from '../systems/rondo.ts'
import { fanOut, lastToFirst, loop, total, turns, weighed } from '../work.ts'
import { sideOf, type Trial } from './side.ts'

export function scaled(
  size: number,
  samples: number,
  measures: Measure[],
  trialOf: (size: number) => Trial<Engine>,
): Scenario {
  const sides = [size, size / 10].map((size) => sideOf({ name: `${size}`, start: startEngine }, trialOf(size)))
  return { table: 'tenfold', samples, measures, sides }
}

const time = (name: string) => ({ name, unit: 'ms' })
const stored = (what: string) => ({ name: `Stored for those ${what}`, unit: 'KB' })

const timeAndSize = (work: typeof loop) => (size: number) => ({
  async sample(rondo: Engine) {
    const { result, bytes } = await weighed(rondo, () => work(rondo, size))
    return [result, bytes / 1_000]
  },
})

async function park({ api }: Engine, workflow: string, rounds: number): Promise<string> {
  const { id, status } = await api.run(workflow, { rounds })
  assert.equal(status, 'waiting')
  return id
}

const wake = async ({ api }: Engine, id: string) =>
  (await api.post(`/v1/runs/${id}/signals?wait=30`, { name: 'go' })).body

async function hearAll(events: AsyncIterable<StreamEvent>) {
  let [seq, last] = [0, '']
  for await (const { id, event = '' } of events) {
    assert.equal(Number(id), ++seq)
    last = event
  }
  assert.equal(last, 'run.completed')
}

async function waiting(rondo: Engine, count: number) {
  const ids: string[] = []
  const parked = await timed(() => repeat(count, 32, async () => ids.push(await park(rondo, 'gated_loop', 1))))
  const woken = await timed(() =>
    repeat(count, 32, async () => assert.equal((await wake(rondo, ids.pop() ?? '')).output, 1)),
  )
  await rondo.drain()
  return [parked.ms, woken.ms]
}

const listeners = (count: number): Trial<Engine> => ({
  async sample(rondo) {
    const id = await park(rondo, 'gated_calls', 100)
    const streams = await Promise.all(range(count).map(() => rondo.api.stream(`/v1/runs/${id}/events`)))
    return [(await timed(() => Promise.all([wake(rondo, id), ...streams.map(({ events }) => hearAll(events))]))).ms]
  },
})

const slowListener = (rounds: number): Trial<Engine> => ({
  async sample(rondo) {
    const id = await park(rondo, 'gated_loop', rounds)
    const { events } = await rondo.api.stream(`/v1/runs/${id}/events`)
    const { ms, result } = await timed(() => wake(rondo, id))
    assert.equal(result.output, rounds)
    await hearAll(events)
    return [ms]
  },
})

function recovery(workflow: string, rounds: number): Trial<Engine> {
  let [id, woken] = ['', 0]
  return {
    async warmUp(rondo) {
      id ||= await park(rondo, workflow, rounds)
    },
    async sample(rondo) {
      await rondo.api.restart()
      // Another conversation pays for loading the Worker.
      await wake(rondo, await park(rondo, workflow, 1))
      const { ms, result } = await timed(() => wake(rondo, id))
      assert.deepEqual(result.state, { n: rounds, woken: ++woken })
      return [ms]
    },
  }
}

/** A trial on a server that also has the workflows of `systems/bounds.ts`. It warms up with a small size. */
function bounded(sample: (rondo: Engine, world: World, count: number) => Promise<number[]>) {
  return (count: number): Trial<Engine> => ({
    async warmUp(rondo, world) {
      await publishBounds(rondo.api, world.service)
      await sample(rondo, world, 20)
    },
    sample: (rondo, world) => sample(rondo, world, count),
  })
}

const timeOf = (work: Bounded) =>
  bounded(async ({ api }, { service }, count) => [(await timed(() => work(api, service, count))).ms])

const historyTurns = bounded(async (rondo, { service }, count) => {
  const conversation = crypto.randomUUID()
  const { bytes } = await weighed(rondo, async () => {
    for (const turn of range(count)) {
      await rondo.run('history', { text: prose() }, conversation)
      assert.equal(service.calls.pop()?.body.messages.length, turn + 1)
    }
  })
  return [bytes / 1_000]
})

/** The few runs that are asked for are the oldest. */
function filteredList(count: number): Trial<Engine> {
  let isFilled = false
  return {
    async warmUp(rondo) {
      if (isFilled) return
      await repeat(5, 1, () => fanOut(rondo, 1))
      await repeat(count / 100, 8, async () => {
        const conversation = crypto.randomUUID()
        await repeat(100, 1, () => rondo.run('loop', { rounds: 1 }, conversation))
      })
      isFilled = true
    },
    async sample({ api }) {
      const list = async () => assert.equal((await api.get('/v1/runs?workflow=fan')).body.items.length, 5)
      return [(await timed(() => repeat(20, 1, list))).ms / 20]
    },
  }
}

export const tenfold: Scenario[] = [
  scaled(10_000, 3, [time('Loop of 10,000 pure steps'), stored('steps')], timeAndSize(loop)),
  scaled(10_000, 3, [time('Fan-out of 10,000 pure items'), stored('items')], timeAndSize(fanOut)),
  scaled(
    2_000,
    1,
    [time('2,000 turns that each add 1 KB'), stored('turns'), { name: 'Last against first', unit: 'times' }],
    (count) => ({
      warmUp: (rondo) => turns(rondo, 40),
      async sample(rondo) {
        const { result, bytes } = await weighed(rondo, () => turns(rondo, count))
        return [total(result), bytes / 1_000, lastToFirst(result)]
      },
    }),
  ),
  scaled(2_000, 1, [time('Start 2,000 waiting conversations, 32 at once'), time('Wake them all')], (count) => ({
    warmUp: (rondo) => repeat(32, 32, () => loop(rondo, 1)),
    sample: (rondo) => waiting(rondo, count),
  })),
  scaled(100, 3, [time('100 listeners on a run of 100 calls')], listeners),
  scaled(10_000, 3, [time('10,000 steps while a slow listener reads nothing')], slowListener),
  scaled(2_000, 3, [time('Recovery after 2,000 calls')], (rounds) => recovery('parked_calls', rounds)),
  scaled(90_000, 3, [time('Recovery after 90,000 pure steps')], (rounds) => recovery('parked_loop', rounds)),
  scaled(
    500,
    1,
    [time('500 steps that each answer 256 KB, all compensated')],
    timeOf(compensated('bookings', 256_000, 'stopped')),
  ),
  scaled(10_000, 1, [time('Map of 10,000 requests with `keep`')], timeOf(keptPages)),
  scaled(10_000, 1, [time('Settled map of 10,000 error pages of 16 KB')], timeOf(errorPages)),
  scaled(1_000, 1, [time('1,000 stray signals, then the awaited one')], timeOf(straySignals)),
  scaled(5_000, 1, [time('Map of 5,000 waits with an `if`, each signalled')], timeOf(signalledWaits)),
  scaled(5_000, 1, [time('Map of 5,000 subgraphs under `limits.tags`')], timeOf(counted('tagged'))),
  scaled(100_000, 1, [time('Job of 100,000 calls as child runs of 1,000')], timeOf(childRuns('job'))),
  scaled(
    400,
    1,
    [{ name: 'Stored for 400 turns that each pass the whole history to a call', unit: 'KB' }],
    historyTurns,
  ),
  scaled(10_000, 3, [time('Reducer expression at a join of 10,000')], timeOf(counted('folded'))),
  scaled(50_000, 3, [time('Polling loop of 50,000 rounds, up to the limit of steps')], timeOf(counted('polling'))),
  scaled(10_000, 3, [time("List of one workflow's 5 runs among 10,000")], filteredList),
]
