import { createRondo } from '../../src/index.ts'

// Locally, every object shares this isolate.
const bill = { rows: 0, requests: 0, tenantRequests: 0 }

function charge(target, method, rowsOf) {
  const original = target[method].bind(target)
  target[method] = (...args) => {
    const result = original(...args)
    bill.rows += rowsOf(result, ...args)
    return result
  }
}

const keysIn = (_, keys) => (typeof keys === 'string' ? 1 : Object.keys(keys).length)

const metered = (Base, isTenant = false) =>
  class extends Base {
    constructor(ctx, env) {
      const { storage } = ctx
      // SQLite does all of a statement's writing in its first step, which `exec` takes. Index rows are in the count.
      charge(storage.sql, 'exec', (cursor) => cursor.rowsWritten)
      for (const method of ['put', 'delete']) for (const target of [storage, storage.kv]) charge(target, method, keysIn)
      for (const method of ['setAlarm', 'deleteAlarm']) charge(storage, method, () => 1)
      super(ctx, env)
    }

    invoke(address, method, args) {
      bill.requests++
      // Each isolate reads the catalog every few seconds, however many runs it starts.
      if (isTenant && !method.startsWith('registry.')) bill.tenantRequests++
      return super.invoke(address, method, args)
    }

    alarm(...args) {
      bill.requests++
      return super.alarm(...args)
    }
  }

const rondo = createRondo()

export const Conversation = metered(rondo.Conversation)
export const Tenant = metered(rondo.Tenant, true)
export const UserMemory = metered(rondo.UserMemory)
export const { ProviderHealth, BecknMailbox } = rondo

export default {
  fetch: (request, env, ctx) =>
    new URL(request.url).pathname === '/bill' ? Response.json(bill) : rondo.worker.fetch(request, env, ctx),
}
