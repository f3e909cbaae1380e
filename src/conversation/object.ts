import { DurableObject } from 'cloudflare:workers'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { serve } from '../platform/rpc.ts'
import type { ConversationHooks } from './hooks.ts'
import { Runtime } from './runtime.ts'
import { ConversationService } from './service.ts'

const RETRY_MS = 30_000

export type ObjectClass = new (ctx: DurableObjectState, env: Env) => DurableObject<Env> & Host

export function conversationClass(hooks: ConversationHooks): ObjectClass {
  return class Conversation extends DurableObject<Env> implements Host {
    #runtime: Runtime | undefined

    invoke({ tenant, conversation = '' }: Address, method: string, args: unknown[]) {
      return serve(() => new ConversationService(this.#open(), { tenant, conversation }), method, args)
    }

    override alarm() {
      const retry = { subject: 'a conversation', retryMs: RETRY_MS }
      return handleAlarm(this.ctx.storage, retry, () => this.#open().onAlarm())
    }

    #open(): Runtime {
      this.#runtime ??= new Runtime(this.ctx, this.env, hooks, () => {
        this.#runtime = undefined
      })
      return this.#runtime
    }
  }
}
