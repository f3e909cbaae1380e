import assert from 'node:assert/strict'
import type { Rondo } from '../test/support/server.ts'
import { reply, type Service } from '../test/support/service.ts'
import { range, repeat } from './scenario.ts'
import { boundsProtocols, boundsWorkflows } from './systems/bounds.ts'

// Work whose cost could grow faster than its size. `scenarios/tenfold.ts` times it, and `heap.ts` watches its memory.
// Each of these checks its result.

export type Bounded = (rondo: Rondo, service: Service, count: number) => Promise<void>

export async function publishBounds(rondo: Rondo, service: Service) {
  for (const protocol of boundsProtocols(service.url)) await rondo.publish('protocols', protocol)
  for (const workflow of boundsWorkflows) await rondo.publish('workflows', workflow)
  service.on('/sink', () => ({}))
}

async function ending(rondo: Rondo, id: string) {
  for (;;) {
    const { body } = await rondo.get(`/v1/runs/${id}?wait=30&omit=state,waiting`)
    if (body.ended_at) return body
  }
}

/** Runs a workflow whose output is its `count`. */
export const counted =
  (workflow: string): Bounded =>
  async (rondo, service, count) => {
    const { output, error } = await ending(rondo, (await rondo.start(workflow, { count, url: service.url })).id)
    assert.deepEqual([error, output], [null, count])
    service.calls.length = 0
  }

/** Each booking answers with `bytes`, the run fails with `code`, and every booking is undone. */
export const compensated =
  (workflow: string, bytes: number, code: string): Bounded =>
  async (rondo, service, count) => {
    let id = 0
    service.on('/book', () => ({ id: ++id, receipt: String(id).padEnd(bytes, 'lorem ipsum ') }))
    service.on('/undo', () => ({}))
    const { error } = await ending(rondo, (await rondo.start(workflow, { count, url: service.url })).id)
    assert.deepEqual([error.code, service.callsTo('/undo').length], [code, id])
    service.calls.length = 0
  }

export const keptPages: Bounded = (rondo, service, count) => {
  service.on('/page', () => reply(200, 'fine', { 'content-security-policy': "default-src 'self'; ".repeat(25) }))
  return counted('pages')(rondo, service, count)
}

export const errorPages: Bounded = (rondo, service, count) => {
  service.on('/page', () => reply(404, '<p>Not found</p>'.repeat(1_000)))
  return counted('error_pages')(rondo, service, count)
}

/** The service must get each item once. */
export const childRuns =
  (workflow: string): Bounded =>
  async (rondo, service, count) => {
    const ids: number[] = []
    service.on('/item', ({ body }) => ({ ok: ids.push(body.id) > 0 }))
    await counted(workflow)(rondo, service, count)
    assert.deepEqual([ids.length, new Set(ids).size], [count, count])
  }

async function signal(rondo: Rondo, id: string, name: string, data?: unknown) {
  assert.equal((await rondo.post(`/v1/runs/${id}/signals?omit=state,waiting`, { name, data })).status, 200)
}

export const straySignals: Bounded = async (rondo, _, count) => {
  const { id } = await rondo.run('awaited')
  await repeat(count, 16, () => signal(rondo, id, 'stray'))
  await signal(rondo, id, 'go')
  assert.equal((await ending(rondo, id)).status, 'completed')
}

/** The newest wait is signalled first, which is the worst order for a search from the oldest. */
export const signalledWaits: Bounded = async (rondo, _, count) => {
  const { id } = await rondo.run('waits', { count })
  const items = range(count)
  await repeat(count, 16, () => signal(rondo, id, 'done', { id: items.pop() }))
  assert.equal((await ending(rondo, id)).output, count)
}
