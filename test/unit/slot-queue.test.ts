import { expect, it } from 'vitest'
import { SlotQueue } from '../../src/engine/slot-queue.ts'

it('passes over a full workflow without looking at those inside it, and keeps the order of arrival', () => {
  const queue = new SlotQueue()
  const outer = { id: 1 }
  const tasks = Array.from({ length: 1_000 }, (_, n) => ({ id: 10 + 2 * n }))
  for (const task of tasks) queue.add(task, [outer, { id: task.id + 1 }])
  const beside = { id: 2 }
  queue.add(beside, [])

  const asked = []
  expect(queue.first((graph) => asked.push(graph) && graph !== outer)).toBe(beside)
  expect(asked).toEqual([undefined, outer])
  for (const task of [...tasks, beside]) {
    expect(queue.first(() => true)).toBe(task)
    queue.delete(task)
  }
  expect(queue.isEmpty).toBe(true)
})
