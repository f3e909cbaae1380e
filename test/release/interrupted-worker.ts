import worker, { Conversation as Base, Tenant as BaseTenant } from '../support/worker.ts'

// A Worker whose conversations die while they migrate. With INTERRUPT=abort an object dies at its migration's first
// write, the next time at its second, and so on until it gets through. With INTERRUPT=hang the conversation that has
// a custom orchestrator's answers stops half way through moving them, so that the test can kill the process.

const survivedWrites = new Map<string, number>()

export class Conversation extends Base {
  constructor(ctx, env) {
    super(ctx, env)
    const { kv } = ctx.storage
    const id = ctx.id.toString()
    let writes = 0
    for (const method of ['put', 'delete']) {
      const write = kv[method].bind(kv)
      kv[method] = (key, value) => {
        const isMigrating = kv.get('meta')?.format === 1
        const result = write(key, value)
        if (!isMigrating) return result
        if (env.INTERRUPT === 'hang' && /^key\/orchestrator\/\w+\/1$/.test(key)) {
          console.log('hanging in a migration')
          for (;;);
        }
        if (env.INTERRUPT === 'abort' && ++writes > (survivedWrites.get(id) ?? 0)) {
          survivedWrites.set(id, writes)
          console.log(`migration cut at ${method} ${key}`)
          ctx.abort('cut')
        }
        return result
      }
    }
  }
}

// Its backfill would wake every conversation, and so migrate them before INTERRUPT=abort could cut them off.
export class Tenant extends BaseTenant {
  async alarm() {
    if (this.env.INTERRUPT !== 'hang') await super.alarm()
  }
}

export { BecknMailbox, ProviderHealth, UserMemory } from '../support/worker.ts'
export default worker
