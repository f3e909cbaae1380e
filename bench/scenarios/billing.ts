import assert from 'node:assert/strict'
import { buildWorker } from '../../test/support/build.ts'
import type { Scenario, Side, World } from '../scenario.ts'
import { type Engine, startEngine } from '../systems/rondo.ts'
import { loop } from '../work.ts'

const ENTRY = 'bench/workers/metered.js'

// Dollars for a million of each, on the Workers Paid plan beyond what it includes.
const PRICES = { workerRequest: 0.3, objectRequest: 0.15, row: 1 }

type Bill = { rows: number; requests: number; tenantRequests: number }

/** All that one run is charged for, until its last alarm has rung, on a server that has run something before. */
export async function billed(world: World, act: (rondo: Engine) => Promise<unknown>): Promise<Bill> {
  const rondo = await startEngine(world, ENTRY)
  async function billAfter(work: Promise<unknown>): Promise<Bill> {
    await work
    await rondo.drain()
    return (await rondo.api.get('/bill')).body
  }
  try {
    const before = await billAfter(loop(rondo, 5))
    const after = await billAfter(act(rondo))
    const added = (name: keyof Bill) => after[name] - before[name]
    return { rows: added('rows'), requests: added('requests'), tenantRequests: added('tenantRequests') }
  } finally {
    await rondo.stop()
  }
}

async function sample(world: World) {
  await buildWorker(ENTRY)
  const called = (rounds: number) => async (rondo: Engine) => assert.equal(await rondo.run('calls', { rounds }), rounds)
  // Nothing is timed, so they can wait for their alarms together.
  const [long, ten, pure, short] = await Promise.all([
    billed(world, called(200)),
    billed(world, called(10)),
    billed(world, (rondo) => loop(rondo, 1_000)),
    billed(world, (rondo) => loop(rondo, 5)),
  ])
  return [long.rows / 200, pure.rows / 40, short.rows, short.requests, dollars(short), dollars(ten)]
}

const dollars = ({ rows, requests }: Bill) => PRICES.workerRequest + requests * PRICES.objectRequest + rows * PRICES.row

const nothing = async () => {}

/** A side that only counts, with `billed`. It starts its own servers and needs no warming up. */
export const counting = (count: (world: World) => Promise<number[]>): Side => ({
  name: 'Rondo',
  open: async (world) => ({ sample: () => count(world), warmUp: nothing, stop: nothing }),
})

export const billing: Scenario[] = [
  {
    table: 'alone',
    samples: 1,
    measures: [
      { name: 'Billed for each call, in a run of 200', unit: 'rows', targets: [{ text: '3 rows', atMost: 3 }] },
      { name: 'Billed for 25 pure steps, in a run of 1,000', unit: 'rows', targets: [{ text: '1 row', atMost: 1 }] },
      {
        name: 'Billed for a five-step run in a new conversation',
        unit: 'rows',
        targets: [{ text: '8 rows', atMost: 8 }],
      },
      {
        name: 'Requests to objects for that run, alarms included',
        unit: 'requests',
        targets: [{ text: '2 requests', atMost: 2 }],
      },
      { name: 'A million such runs, rows and requests (calculated)', unit: 'USD' },
      { name: 'A million runs of ten calls, rows and requests (calculated)', unit: 'USD' },
    ],
    sides: [counting(sample)],
  },
]
