import { DurableObject } from 'cloudflare:workers'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import type { Permissions } from '../platform/principal.ts'
import { serveGuarded } from '../platform/rpc.ts'
import type { ConversationHooks } from './hooks.ts'
import { Runtime } from './runtime.ts'
import { ConversationService } from './service.ts'

const RETRY_MS = 30_000

const PERMISSIONS: Permissions<ConversationService> = {
  start: 'start',
  read: 'start',
  findKey: 'start',
  say: 'operate',
  messages: 'operate',
  act: 'operate',
  readByLink: 'internal',
  answerByLink: 'internal',
  reportRequests: 'internal',
  fork: 'operate',
  events: 'operate',
  state: 'operate',
  intent: 'operate',
  transactions: 'operate',
  claimKey: 'operate',
  settleKey: 'operate',
  getValue: 'operate',
  putValue: 'operate',
  locate: 'operate',
  point: 'operate',
  unpoint: 'operate',
  describe: 'operate',
  erase: 'operate',
}

export type ObjectClass = new (ctx: DurableObjectState, env: Env) => DurableObject<Env> & Host

export function conversationClass(hooks: ConversationHooks): ObjectClass {
  return class Conversation extends DurableObject<Env> implements Host {
    #runtime: Runtime | undefined

    invoke(address: Address, method: string, args: unknown[]) {
      const { tenant, conversation = '' } = address
      const service = () => new ConversationService(this.#open(), { tenant, conversation })
      return serveGuarded(address, PERMISSIONS, service, method, args)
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
