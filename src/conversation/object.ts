import { DurableObject } from 'cloudflare:workers'
import { Failure } from '../base/failure.ts'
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

    override async alarm() {
      try {
        await this.#open().onAlarm()
      } catch (thrown) {
        // The platform gives up on an alarm after six failures. A bad setting or release may take longer to mend.
        console.error({
          message: 'a conversation cannot go on for now',
          error: thrown instanceof Failure ? thrown.message : String(thrown),
        })
        this.ctx.storage.setAlarm(Date.now() + RETRY_MS)
      }
    }

    #open(): Runtime {
      this.#runtime ??= new Runtime(this.ctx, this.env, hooks, () => {
        this.#runtime = undefined
      })
      return this.#runtime
    }
  }
}
