import rondo, { Conversation as BaseConversation, Tenant as BaseTenant } from './worker.ts'

// A Worker whose stubs fail as Cloudflare's can, and whose tenants log the rows that Cloudflare would bill.
//
// A request's `x-fault` header is JSON: the first `times` calls of `method` throw an error with the members of `marks`,
// after the object has acted. A stub that has thrown stays broken. The answer's `x-calls` header counts those calls.
//
// A request with `x-reset` resets the conversation's object of that name, as a deploy does, and leaves the Worker running.

function failing(namespace, fault, count) {
  return {
    getByName(name) {
      const stub = namespace.getByName(name)
      let isBroken = false
      return {
        async invoke(address, method, args) {
          if (isBroken) throw new Error('a broken stub was used again')
          const result = await stub.invoke(address, method, args)
          if (method !== fault.method || ++count.calls > fault.times) return result
          isBroken = true
          throw Object.assign(new Error('Network connection lost.'), fault.marks)
        },
      }
    },
  }
}

export default {
  async fetch(request, env, ctx) {
    const reset = request.headers.get('x-reset')
    if (reset)
      await env.CONVERSATIONS.getByName(reset)
        .reset()
        .catch(() => {})
    const fault = JSON.parse(request.headers.get('x-fault'))
    if (!fault) return rondo.fetch(request, env, ctx)
    const count = { calls: 0 }
    const bindings = ['CONVERSATIONS', 'TENANTS', 'USER_MEMORIES'].map((name) => [
      name,
      failing(env[name], fault, count),
    ])
    const response = await rondo.fetch(request, { ...env, ...Object.fromEntries(bindings) }, ctx)
    response.headers.set('x-calls', String(count.calls))
    return response
  },
}

export class Tenant extends BaseTenant {
  #cursors = []

  constructor(ctx, env) {
    super(ctx, env)
    const exec = ctx.storage.sql.exec.bind(ctx.storage.sql)
    ctx.storage.sql.exec = (...args) => {
      const cursor = exec(...args)
      this.#cursors.push(cursor)
      return cursor
    }
  }

  invoke(address, method, args) {
    this.#cursors = []
    const result = super.invoke(address, method, args)
    const total = (key) => this.#cursors.reduce((sum, cursor) => sum + cursor[key], 0)
    console.log(`billed ${JSON.stringify({ method, args, read: total('rowsRead'), written: total('rowsWritten') })}`)
    return result
  }
}

export class Conversation extends BaseConversation {
  reset() {
    this.ctx.abort('a deploy')
  }
}

export { BecknMailbox, ProviderHealth, UserMemory } from './worker.ts'
