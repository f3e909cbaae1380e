import { Conversation as BaseConversation, Tenant as BaseTenant } from './worker.ts'

// A Worker that logs each request to a conversation and each update of the tenant's list, as `request <name>`.
// With the variable `LIST_HANGS`, the tenant neither takes an update nor answers it. With `SHARED_LIST_LAGS`, an update that
// conversations share reaches it only after they have given up.
// A conversation whose id begins with `doomed` is reset soon after its start, when it may be about to send such an update.

export class Conversation extends BaseConversation {
  invoke(address, method, args) {
    console.log(`request ${method}`)
    if (method === 'start' && address.conversation.startsWith('doomed'))
      this.ctx.waitUntil(scheduler.wait(50).then(() => this.ctx.abort('doomed')))
    return super.invoke(address, method, args)
  }

  alarm() {
    console.log('request alarm')
    return super.alarm()
  }
}

export class Tenant extends BaseTenant {
  invoke(address, method, args) {
    if (method.startsWith('registry.')) return super.invoke(address, method, args)
    console.log(`request ${method}`)
    if (method === 'runs.record' && this.env.SHARED_LIST_LAGS && args[0].length > 1) {
      console.log('late request began')
      return scheduler
        .wait(9_000)
        .then(() => super.invoke(address, method, args))
        .finally(() => console.log('late request ended'))
    }
    return method === 'runs.record' && this.env.LIST_HANGS
      ? scheduler.wait(600_000)
      : super.invoke(address, method, args)
  }
}

export { BecknMailbox, default, ProviderHealth, UserMemory } from './worker.ts'
