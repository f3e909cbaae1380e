import { describe, expect, it } from 'vitest'
import { runError } from '../../src/base/failure.ts'
import { decode } from '../../src/conversation/storage/codec.ts'
import { forkRecords, rewind } from '../../src/engine/history.ts'
import { Machine } from '../../src/engine/machine.ts'
import { hasEnded } from '../../src/engine/records.ts'
import { randomPlan } from './random-graph.ts'
import { behaviours, Simulation, seeded } from './simulation.ts'

const GRAPHS = Number(process.env.PROPERTY_GRAPHS ?? 120)
// Rare graphs whose logs are compacted at different moments in different plays.
const RARE_SEEDS = [1000216, 2000449, 11001044, 12000828]
const seeds = (from) => [
  ...Array.from({ length: GRAPHS }, (_, index) => from * 1e6 + index),
  ...RARE_SEEDS.filter((seed) => Math.floor(seed / 1e6) === from),
]

/** A model that answers or calls tools at random, but always alike for one request. */
function replyTo({ messages, tools = [] }) {
  const random = seeded([...JSON.stringify(messages)].reduce((hash, char) => (hash * 31 + char.charCodeAt(0)) | 0, 0))
  const names = [...tools.map(({ name }) => name), 'invented']
  const tool_calls = Array.from({ length: tools.length > 0 ? random.pick([0, 0, 1, 3]) : 0 }, (_, index) => ({
    type: 'tool_call',
    id: `call${index}`,
    name: random.pick(names),
    input: { sight: random.below(4), to: random.pick(['ann', 'bob']) },
  }))
  return {
    parts: [{ type: 'text', text: random.pick(['ann', 'bob', 'nobody']) }, ...tool_calls],
    finish: 'stop',
    model: 'test',
  }
}

/** The world's answer depends on the call alone. */
function resultOf({ protocol, input }) {
  if (protocol === 'rondo.model') return { output: replyTo(input) }
  if (protocol !== 'flaky' || input.sight % 2 === 0) return { output: input.sight ?? null }
  return { error: runError('down', 'it is down', { retryable: true }) }
}

/** Plays a run to its end, making each choice of what happens next at random. */
function play(simulation, random, { crashes = true, deadlines = false, cancels = false, world = resultOf } = {}) {
  simulation.tell({ type: 'start' }, random.pick([0, 3, 1000]))
  for (let crashed = 0; !hasEnded(simulation.machine.header.status); ) {
    const budget = random.pick([1, 5, 1000])
    const tell = (prompt) => () => simulation.tell(prompt, budget)
    const { waiting } = simulation.run
    const choices = [...simulation.calls.values()].map(
      (call) => () => simulation.tell({ type: 'result', call: call.call, result: world(call) }, budget),
    )
    for (const { id, kind, schema, prompt, tool } of waiting) {
      const value = tool ? tool.input.sight > 0 : schema ? { action: 'use', output: 'decided' } : prompt
      if (kind === 'human') choices.push(tell({ type: 'answer', request: id, value }))
      if (kind === 'signal') choices.push(tell({ type: 'signal', name: 'go', data: id }))
    }
    if (simulation.hasWork) choices.push(tell({ type: 'wake' }))
    const { dueAt, inFlight } = simulation.machine
    if (dueAt !== undefined && (deadlines || [...inFlight].every((call) => call.dueAt > dueAt))) {
      choices.push(() => {
        simulation.now = dueAt
        simulation.tell({ type: 'wake' }, budget)
      })
    }
    expect(choices.length, 'the run is stuck').toBeGreaterThan(0)
    if (cancels && random.chance(0.02)) simulation.tell({ type: 'cancel', error: runError('cancelled', 'cancelled') })
    else random.pick(choices)()
    expect(simulation.calls.size).toBeLessThanOrEqual(simulation.plan.main.limits.concurrency)
    if (random.chance(0.08) && !hasEnded(simulation.machine.header.status))
      simulation.rebuild({ crash: crashes && ++crashed < 8 && random.chance(0.5) })
  }
  return simulation
}

const plain = (value) => JSON.parse(JSON.stringify(value))

/** As text, so that the order of keys counts. Which of several failures comes first may differ, as may attempts. */
function resultText({ run: { status, state, output } }) {
  const steady = (key, value) => (key === 'error' ? undefined : value)
  return JSON.stringify(status === 'completed' ? { state, output } : { status }, steady)
}

function expectSound(simulation) {
  expect(plain(Object.fromEntries(simulation.restored()))).toEqual(
    plain(Object.fromEntries(simulation.machine.records)),
  )
  expect(simulation.events.map(({ data }) => data.error?.code)).not.toContain('internal_error')
  expect(simulation.events.length).toBe(simulation.machine.header.seq)
  expect(simulation.events.at(-1).type).toBe(`run.${simulation.run.status}`)
  expect([simulation.calls.size, simulation.run.waiting.length, simulation.machine.dueAt]).toEqual([0, 0, undefined])
  const count = (type) => simulation.events.filter((event) => event.type === type).length
  expect(count('request.closed')).toBe(count('request.opened'))
}

describe.each([
  ['forks, loops, maps and subgraphs', 1, {}],
  ['failures and waits as well', 2, { failures: true }],
  ['agents and teams as well', 7, { failures: true, agents: true }],
])('random graphs of %s', (_, series, features) => {
  it('give one result under any order of completion and any rebuilding from the journal', () => {
    let completed = 0
    for (const seed of seeds(series)) {
      const random = seeded(seed)
      const { plan } = randomPlan(random, features)
      const plays = Array.from({ length: 4 }, () => play(new Simulation(plan), random))
      for (const simulation of plays) {
        expect(resultText(simulation), `seed ${seed}`).toBe(resultText(plays[0]))
        expectSound(simulation)
      }
      completed += Number(plays[0].run.status === 'completed')
    }
    expect(completed).toBeGreaterThan(GRAPHS / 2)
  })

  it('give that result again when forked at any event', () => {
    for (const seed of seeds(series + 10)) {
      const random = seeded(seed)
      const { plan } = randomPlan(random, features)
      const original = play(new Simulation(plan), random)
      const seq = 1 + random.below(original.events.length)
      const commits = original.journal.map((bytes) => decode(bytes).entry)
      let total = 0
      const index = commits.findIndex(({ events }) => {
        total += events.length
        return total >= seq
      })
      const open = (records) => new Machine(plan, records, behaviours)
      const past = rewind(open, original.restored(index), commits[index].stimulus, seq)
      const fork = new Simulation(plan, { records: forkRecords(past, past.header.identity, {}, 0) })
      expect(resultText(play(fork, random)), `seed ${seed}`).toBe(resultText(original))
      expectSound(fork)
    }
  })
})

describe('random graphs that fail', () => {
  it.each([false, true])(
    'redo no finished call when retried, and give the result of a run that met no outage (agents: %s)',
    (agents) => {
      let retried = 0
      for (const seed of seeds(6)) {
        const random = seeded(seed)
        const { plan } = randomPlan(random, { unsettled: true, agents })
        const undisturbed = play(new Simulation(plan), random)
        const simulation = new Simulation(plan)
        const finished = new Set()
        const world = (call) => {
          // An agent's calls of an idempotent tool all have one key.
          expect(finished.has(call.key) && call.protocol !== 'gated', `seed ${seed}`).toBe(false)
          // A tool's failure goes to its model, and does not fail the run.
          const isTool = /\/(echo|gated|errand)\[/.test(call.source.path)
          if (!isTool && random.chance(0.2)) return { error: runError('outage', 'try later') }
          finished.add(call.key)
          return resultOf(call)
        }
        for (play(simulation, random, { world }); simulation.run.error?.code === 'outage'; retried++) {
          simulation.tell({ type: 'retry' })
          play(simulation, random, { world })
        }
        expect(resultText(simulation), `seed ${seed}`).toBe(resultText(undisturbed))
        expectSound(simulation)
      }
      expect(retried).toBeGreaterThan(GRAPHS / 2)
    },
  )
})

describe('random graphs with races, deadlines, signals, crashes and cancellation', () => {
  it('always end, never repeat a payment, and undo each one that a failed run may have made', () => {
    const endings = new Set()
    for (const seed of [...seeds(3), ...seeds(4), ...seeds(5), ...seeds(8)]) {
      const random = seeded(seed)
      const { plan } = randomPlan(random, { failures: true, races: true, agents: seed >= 8e6 })
      const simulation = play(new Simulation(plan), random, { deadlines: true, cancels: true })
      expectSound(simulation)
      const keys = (protocol) => simulation.sent.filter((call) => call.protocol === protocol).map(({ key }) => key)
      expect(new Set(keys('pay')).size, `seed ${seed}`).toBe(keys('pay').length)
      const { status } = simulation.run
      if (status === 'completed') expect(new Set(keys('undo')).size).toBeLessThanOrEqual(keys('pay').length)
      else expect(new Set(keys('undo')).size, `seed ${seed}`).toBe(keys('pay').length)
      endings.add(status)
    }
    expect([...endings].sort()).toEqual(['cancelled', 'completed', 'failed'])
  })
})
