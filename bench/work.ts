import assert from 'node:assert/strict'
import { usedBytes } from './disk.ts'
import { prose } from './model.ts'
import { median, range, repeat, timed, type World } from './scenario.ts'
import type { System } from './systems/system.ts'

// Each of these does the same work on any system, checks the answers, and gives the time in milliseconds.

export async function loop(system: System, rounds: number) {
  const { ms, result } = await timed(() => system.run('loop', { rounds }))
  assert.equal(result, rounds)
  return ms
}

export async function fanOut(system: System, count: number) {
  const items = range(count)
  const { ms, result } = await timed(() => system.run('fan', { items }))
  assert.deepEqual(
    result,
    items.map((item) => item * 2),
  )
  return ms
}

export async function calls(system: System, rounds: number, { service }: World) {
  const { ms, result } = await timed(() => system.run('calls', { rounds, url: service.url }))
  assert.equal(result, rounds)
  assert.deepEqual(
    service.calls.splice(0).map(({ body }) => body.n),
    range(rounds),
  )
  return ms
}

export async function conversations(system: System, count: number) {
  return (await timed(() => repeat(count, 32, () => loop(system, 5)))).ms
}

/** New runs of five calls each. The service must get each of the five once for every run. */
export async function callingRuns(system: System, count: number, { service }: World) {
  const rounds = 5
  const run = async () => assert.equal(await system.run('calls', { rounds, url: service.url }), rounds)
  const { ms } = await timed(() => repeat(count, 32, run))
  const received = service.calls.splice(0).map(({ body }) => body.n)
  assert.deepEqual(
    received.sort((a, b) => a - b),
    range(rounds).flatMap((n) => Array(count).fill(n)),
  )
  return ms
}

/** Each turn's time, in one new conversation. */
export async function turns(system: System, count: number) {
  const conversation = crypto.randomUUID()
  const times = []
  while (times.length < count) {
    const text = prose()
    const { ms, result } = await timed(() => system.run('turn', { text }, conversation))
    assert.equal(result, times.push(ms))
  }
  return times
}

export const total = (times: number[]) => times.reduce((sum, ms) => sum + ms, 0)

/** One turn is too noisy to stand for either end, and the very first also creates the conversation. */
export const lastToFirst = (times: number[]) => median(times.slice(-20)) / median(times.slice(0, 20))

/** What `act` gave, and the bytes by which it made the system's databases grow. */
export async function weighed<T>(system: System, act: () => Promise<T>) {
  const size = () => system.size?.() ?? usedBytes(system.stateDir)
  await system.settle?.()
  const before = await size()
  const result = await act()
  await system.settle?.()
  return { result, bytes: (await size()) - before }
}
