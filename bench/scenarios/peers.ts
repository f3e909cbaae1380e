import { type Scenario, timed, type World } from '../scenario.ts'
import { systems } from '../systems/index.ts'
import type { System } from '../systems/system.ts'
import { callingRuns, calls, conversations, fanOut, lastToFirst, loop, total, turns, weighed } from '../work.ts'
import { sideOf, type Trial } from './side.ts'

const { rondo, floor, restate, dbos, shipped, fsync, workflows } = systems
const across = (trial: Trial<System>, chosen = Object.values(systems)) => chosen.map((system) => sideOf(system, trial))

const faster = (times: number) => ({ text: `1/${times} of ${shipped.name}`, atMost: 1 / times, of: shipped.name })
const ahead = ({ name }: { name: string }) => ({ text: `Ahead of ${name}`, atMost: 1, of: name })
const nearFloor = { text: '1.4 times the floor', atMost: 1.4, of: floor.name }

/** Times many new runs until the last answer, and until the system has done what it put off. */
const newRuns = (work: (system: System, count: number, world: World) => Promise<number>, count: number) =>
  across({
    warmUp: (system, world) => work(system, 64, world),
    async sample(system, world) {
      const answeredMs = await work(system, count, world)
      const { ms } = await timed(async () => system.settle?.())
      await system.drain?.()
      return [answeredMs, answeredMs + ms]
    },
  })
const listed = { name: 'The same, until Rondo has listed them all', unit: 'ms' }

export const peers: Scenario[] = [
  {
    table: 'peers',
    measures: [
      {
        name: '200 calls in a row, each committed',
        unit: 'ms',
        targets: [nearFloor, ...[restate, dbos, shipped, fsync, workflows].map(ahead)],
      },
    ],
    sides: across({ sample: async (system, world) => [await calls(system, 200, world)] }),
  },
  {
    table: 'peers',
    measures: [{ name: '200 new runs of 5 calls, 32 at once', unit: 'ms', targets: [nearFloor, ahead(dbos)] }, listed],
    sides: newRuns(callingRuns, 200),
  },
  {
    table: 'peers',
    measures: [
      { name: 'Loop of 1,000 pure steps', unit: 'ms', targets: [faster(31)] },
      { name: 'Stored for each pure step', unit: 'bytes', targets: [{ text: '250 bytes', atMost: 250 }] },
    ],
    sides: across({
      warmUp: (system) => loop(system, 1_000),
      async sample(system) {
        const { result, bytes } = await weighed(system, () => loop(system, 1_000))
        return [result, bytes / 1_000]
      },
    }),
  },
  {
    table: 'peers',
    measures: [{ name: 'Fan-out of 1,000 pure items', unit: 'ms', targets: [faster(23)] }],
    sides: across({ sample: async (system) => [await fanOut(system, 1_000)] }),
  },
  {
    table: 'peers',
    samples: 3,
    measures: [
      {
        name: '300 new five-step conversations, 32 at once',
        unit: 'ms',
        targets: [
          ahead(fsync),
          { text: "70% of the floor's rate (1.43 times its time)", atMost: 1 / 0.7, of: floor.name },
        ],
      },
      listed,
    ],
    sides: newRuns(conversations, 300),
  },
  {
    table: 'peers',
    samples: 3,
    measures: [
      { name: '200 turns that each add 1 KB', unit: 'ms' },
      { name: 'Stored for those turns', unit: 'MB', targets: [{ text: '0.6 MB', atMost: 0.6 }] },
      { name: 'Last of those turns against the first', unit: 'times', targets: [{ text: '1.5 times', atMost: 1.5 }] },
    ],
    sides: across(
      {
        warmUp: (system) => turns(system, 40),
        async sample(system) {
          const { result, bytes } = await weighed(system, () => turns(system, 200))
          return [total(result), bytes / 1e6, lastToFirst(result)]
        },
      },
      // A Workflows instance keeps nothing for the next one.
      [rondo, floor, restate, dbos, shipped, fsync],
    ),
  },
]
