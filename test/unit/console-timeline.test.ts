import { expect, it } from 'vitest'
import { runError } from '../../src/base/failure.ts'
import { dataOf, isOpen, statusAt } from '../../src/console/run/attempt.ts'
import { RunLog } from '../../src/console/run/log.ts'
import { summarizeNodes } from '../../src/console/run/node-statuses.ts'
import { snapshotAt } from '../../src/console/run/snapshot.ts'
import { hasEnded } from '../../src/engine/records.ts'
import { randomPlan } from './random-graph.ts'
import { Simulation, seeded } from './simulation.ts'

function resultOf({ protocol, input }, random) {
  if (random.chance(0.15)) return { error: runError('down', 'it is down', { retryable: true }) }
  if (protocol !== 'rondo.model') return { output: input.sight ?? null }
  const tools = (input.tools ?? []).filter(() => random.chance(0.3))
  const calls = tools.map(({ name }) => ({ type: 'tool_call', id: name, name, input: { sight: 1, to: 'ann' } }))
  return { output: { parts: [{ type: 'text', text: 'ann' }, ...calls], finish: 'stop', model: 'test' } }
}

/** Does one thing that a run waits for, or crashes it. */
function step(simulation, random) {
  const [call] = simulation.calls.values()
  const request = simulation.waiting.find(({ kind }) => kind !== 'timer')
  simulation.now++
  if (call && random.chance(0.1)) simulation.rebuild({ crash: true })
  else if (simulation.hasWork) simulation.tell({ type: 'wake' })
  else if (call) simulation.tell({ type: 'result', call: call.call, result: resultOf(call, random) })
  else if (request?.kind === 'signal') simulation.tell({ type: 'signal', name: 'go', data: null })
  else if (request) {
    const action = request.schema?.properties && random.pick(request.schema.properties.action.enum)
    simulation.tell({ type: 'answer', request: request.id, value: action ? { action } : random.chance(0.5) })
  } else {
    simulation.now = Math.max(simulation.now, simulation.machine.dueAt)
    simulation.tell({ type: 'wake' })
  }
}

/** The log of a random run that is retried up to twice. */
function randomLog(seed) {
  const random = seeded(seed)
  const simulation = new Simulation(randomPlan(random, { failures: true, agents: true }).plan, { usesJournal: false })
  for (let retries = 0; retries <= 2; retries++) {
    simulation.tell({ type: 'start' })
    while (!hasEnded(simulation.machine.header.status)) step(simulation, random)
    if (retries === 2 || simulation.run.status !== 'failed' || simulation.machine.header.compensated) break
    simulation.tell({ type: 'retry' })
  }
  const log = new RunLog()
  for (const [index, event] of simulation.events.entries())
    log.add({ ...event, seq: index + 1, at: new Date(event.at).toISOString() })
  return log
}

it('gives each step of a random run the ending that its events give it, through crashes and retries', () => {
  let resumed = 0
  for (let seed = 0; seed < Number(process.env.PROPERTY_GRAPHS ?? 120); seed++) {
    const log = randomLog(seed)
    for (const attempt of log.attempts) {
      const { status } = statusAt(attempt)
      const where = `seed ${seed}, ${attempt.path} at ${attempt.seq}, ${status}`
      const [completed, failed] = [dataOf(attempt, 'node.completed'), dataOf(attempt, 'node.failed')]
      const holdsFallback = log.attempts.some(({ parent, path }) => parent === attempt && path.endsWith('.fallback'))
      // An escalation that is opened again has its failure in the attempt before.
      const mayBeEscalated = attempt.kind === 'resumption' && dataOf(attempt, 'request.opened')
      resumed += Number(attempt.kind === 'resumption')
      expect(isOpen(status), where).toBe(false)
      expect(Boolean(dataOf(attempt, 'node.started') || holdsFallback || failed), where).toBe(true)
      if (!mayBeEscalated) expect(status === 'failed', where).toBe(Boolean(failed && !completed))
      if (!mayBeEscalated)
        expect(status === 'cancelled', where).toBe(Boolean(!failed && dataOf(attempt, 'node.cancelled')))
      if (failed && completed) expect(status, where).toBe('recovered')
    }
    for (const at of [Math.ceil(log.seq / 2), log.seq])
      for (const { status, failed } of summarizeNodes(snapshotAt(log, at)).values())
        if (failed.length > 0) expect(status).not.toBe('completed')
  }
  expect(resumed).toBeGreaterThan(10)
})
