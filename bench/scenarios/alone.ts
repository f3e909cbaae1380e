import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { byKey, byPage, chat } from '../chatting.ts'
import { median, type Scenario, timed } from '../scenario.ts'
import { systems } from '../systems/index.ts'
import { calls, lastToFirst, total, turns, weighed } from '../work.ts'
import { sideOf } from './side.ts'

const firstToken = [{ text: '15 ms', atMost: 15 }]
const levelDelay = [{ text: '1.2 times', atMost: 1.2 }]

/** The delay early and late in a chat of 200 turns, and the ratio of the two. */
function delays(addedMs: number[]) {
  const [early, late] = [addedMs.slice(1, 25), addedMs.slice(-24)].map(median)
  return [early, late, late / early]
}

const fromPage = (how: string, sendsOne: boolean): Scenario => ({
  table: 'alone',
  samples: 3,
  measures: [
    { name: `Delay through \`/v1/chat\` with a token, ${how}, chat turns 2 to 25`, unit: 'ms' },
    { name: `Delay through \`/v1/chat\` with a token, ${how}, chat turns 177 to 200`, unit: 'ms' },
    { name: `Late delay against early through \`/v1/chat\`, ${how}`, unit: 'times', targets: levelDelay },
    ...(sendsOne ? [] : [{ name: "Stored for 200 chat turns of a user, with the user's memories", unit: 'MB' }]),
  ],
  sides: [
    sideOf(systems.rondo, {
      warmUp: async (rondo, world) => chat(await byPage(rondo, sendsOne), 40, world),
      async sample(rondo, world) {
        const { result, bytes } = await weighed(rondo, async () => chat(await byPage(rondo, sendsOne), 200, world))
        return [...delays(result.addedMs), bytes / 1e6]
      },
    }),
  ],
})

export const alone: Scenario[] = [
  {
    table: 'alone',
    samples: 3,
    measures: [
      { name: '200 turns of 1 KB, with the whole history in each answer', unit: 'ms' },
      { name: 'Last of those against the first', unit: 'times' },
    ],
    sides: [
      sideOf(systems.rondo, {
        async sample(rondo) {
          const times = await turns({ ...rondo, run: (name, input, id) => rondo.run(name, input, id, '') }, 200)
          return [total(times), lastToFirst(times)]
        },
      }),
    ],
  },
  {
    table: 'alone',
    samples: 3,
    measures: [
      { name: "Delay added to a model's first token, chat turns 2 to 25", unit: 'ms', targets: firstToken },
      { name: "Delay added to a model's first token, chat turns 177 to 200", unit: 'ms', targets: firstToken },
      { name: 'Late delay against early', unit: 'times', targets: levelDelay },
      { name: 'A full chat turn, 1 KB each way', unit: 'ms' },
      { name: 'Last of 200 chat turns against the first', unit: 'times' },
      { name: 'Stored for 200 chat turns', unit: 'MB', targets: [{ text: '1.5 MB', atMost: 1.5 }] },
    ],
    sides: [
      sideOf(systems.rondo, {
        warmUp: (rondo, world) => chat(byKey(rondo), 40, world),
        async sample(rondo, world) {
          const { result, bytes } = await weighed(rondo, () => chat(byKey(rondo), 200, world))
          const { turnMs, addedMs } = result
          return [...delays(addedMs), median(turnMs), lastToFirst(turnMs), bytes / 1e6]
        },
      }),
    ],
  },
  fromPage('whole history sent', false),
  fromPage('one message sent', true),
  {
    table: 'alone',
    samples: 1,
    measures: [{ name: 'Stored for each call', unit: 'bytes' }],
    sides: [
      sideOf(systems.rondo, {
        warmUp: async () => {},
        sample: async (rondo, world) => [(await weighed(rondo, () => calls(rondo, 1_000, world))).bytes / 1_000],
      }),
    ],
  },
  {
    table: 'alone',
    measures: [{ name: 'Cancel during a long pure loop', unit: 'ms' }],
    sides: [
      sideOf(systems.rondo, {
        async sample({ api }) {
          const { id } = await api.start('loop', { rounds: 99_000 })
          await sleep(50)
          const { ms, result } = await timed(() => api.post(`/v1/runs/${id}/cancel`, {}))
          assert.equal(result.body.status, 'cancelled')
          return [ms]
        },
      }),
    ],
  },
]
