import { DurableObject } from 'cloudflare:workers'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import type { Permissions } from '../platform/principal.ts'
import { serveGuarded } from '../platform/rpc.ts'
import type { ConversationHooks } from './hooks.ts'
import { conversationNotFound, runNotFound } from './ids.ts'
import { isHiddenFrom } from './ownership.ts'
import { PeerService } from './peer-service.ts'
import { Runtime } from './runtime.ts'
import { ConversationService } from './service.ts'

const RETRY_MS = 30_000

const PERMISSIONS: Permissions<ConversationService & PeerService> = {
  startChild: 'internal',
  cancelChild: 'internal',
  hearOfChild: 'internal',
  takeSignal: 'internal',
  useTurn: 'internal',
  start: 'start',
  read: 'start',
  findKey: 'start',
  say: 'use',
  messages: 'use',
  upload: 'use',
  download: 'use',
  awaitListing: 'use',
  transcript: 'use',
  resumeTurn: 'use',
  cancelTurn: 'use',
  decideCalls: 'use',
  regenerate: 'use',
  act: 'use',
  request: 'use',
  readByLink: 'internal',
  answerByLink: 'internal',
  report: 'internal',
  eraseUser: 'internal',
  exportUser: 'operate',
  recordSentence: 'use',
  ownsTransaction: 'use',
  fork: 'operate',
  pinnable: 'operate',
  tryAction: 'operate',
  events: 'use',
  state: 'operate',
  intent: 'use',
  transactions: 'use',
  claimKey: 'use',
  settleKey: 'use',
  getValue: 'use',
  putValue: 'use',
  locate: 'use',
  point: 'use',
  unpoint: 'use',
  describe: 'use',
  erase: 'use',
}

// To a token, every other method answers as if another user's conversation did not exist. A pointer is no part of the
// conversation in whose object it is stored.
const CHECK_FOR_THEMSELVES = ['act', 'request', 'ownsTransaction', 'locate', 'point', 'unpoint']
const ABOUT_A_RUN = ['read', 'events']

export type ObjectClass = new (ctx: DurableObjectState, env: Env) => DurableObject<Env> & Host

export function conversationClass(hooks: ConversationHooks): ObjectClass {
  return class Conversation extends DurableObject<Env> implements Host {
    #runtime: Runtime | undefined

    invoke(address: Address, method: string, args: unknown[]) {
      const service = () => {
        const runtime = this.#open()
        if (!CHECK_FOR_THEMSELVES.includes(method) && isHiddenFrom(runtime.store, address.principal))
          throw ABOUT_A_RUN.includes(method) ? runNotFound() : conversationNotFound()
        const Service = method in PeerService.prototype ? PeerService : ConversationService
        return new Service(runtime, { conversation: '', ...address })
      }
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
