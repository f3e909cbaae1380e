import { afterEach, expect, it, vi } from 'vitest'
import { Outbox } from '../../src/platform/outbox.ts'
import { seeded } from './simulation.ts'

afterEach(() => vi.useRealTimers() && vi.restoreAllMocks())

it('delivers every message, in order within its queue, through failures and restarts', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  vi.spyOn(console, 'warn').mockImplementation(() => {})
  for (let seed = 0; seed < 200; seed++) {
    const random = seeded(seed)
    const rows = new Map()
    const [added, received, underWay] = [{}, {}, []]
    const storage = { list: () => [...rows], put: (key, row) => rows.set(key, row), delete: (key) => rows.delete(key) }
    const send = (messages, queue) =>
      new Promise((resolve, reject) =>
        underWay.push(() => {
          const count = 1 + random.below(messages.length)
          // A failure may come before or after the receiver has the messages.
          const arrives = random.chance(0.8)
          if (arrives) received[queue] = [...(received[queue] ?? []), ...messages.slice(0, count)]
          if (arrives && random.chance(0.8)) resolve(count)
          else reject(new Error('down'))
        }),
      )
    const open = () => new Outbox(storage, { peer: { send, maxDelayMs: 5_000, describe: () => ({ what: 'it' }) } })
    let outbox = open()

    for (let step = 0; step < 60 || !outbox.isEmpty; step++) {
      expect(step, `seed ${seed}`).toBeLessThan(2_000)
      if (step < 60 && random.chance(0.5)) {
        const queue = `a/${random.below(9)}`
        added[queue] = [...(added[queue] ?? []), step]
        outbox.add('peer', queue, step)
      }
      if (random.chance(0.05)) {
        underWay.length = 0
        outbox = open()
      }
      vi.setSystemTime(Date.now() + 1_000)
      if (outbox.dueAt <= Date.now()) outbox.send()
      expect(underWay.length).toBeLessThanOrEqual(6)
      if (random.chance(0.6)) underWay.splice(random.below(underWay.length), 1)[0]?.()
      await new Promise(setImmediate)
    }
    for (const [queue, messages] of Object.entries(added))
      expect([...new Set(received[queue])], `seed ${seed}`).toEqual(messages)
    expect([rows.size, outbox.dueAt]).toEqual([0, Number.POSITIVE_INFINITY])
  }
})

it('gives a seventh queue its turn while six others always have more to send', async () => {
  const served = new Set()
  const send = async (_, queue) => (served.add(queue) ? 0 : 1)
  const storage = { list: () => [], put() {}, delete() {} }
  const outbox = new Outbox(storage, { peer: { send, maxDelayMs: 1, describe: () => ({ what: 'it' }) } })
  for (const queue of 'abcdefg') outbox.add('peer', queue, 1)
  await Promise.all(outbox.send())
  await Promise.all(outbox.send())
  expect(served.size).toBe(7)
})
