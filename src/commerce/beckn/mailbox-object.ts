import { DurableObject } from 'cloudflare:workers'
import { type Address, type Env, type Host, handleAlarm, serve } from '../../seam.ts'
import { Mailbox } from './mailbox.ts'

/** One object for each Beckn transaction. */
export class BecknMailbox extends DurableObject<Env> implements Host {
  #mailbox: Mailbox | undefined

  invoke(_: Address, method: string, args: unknown[]) {
    return serve(() => this.#open(), method, args)
  }

  override alarm() {
    const retry = { subject: 'a Beckn transaction', retryMs: 30_000 }
    return handleAlarm(this.ctx.storage, retry, () => this.#open().onAlarm())
  }

  #open(): Mailbox {
    this.#mailbox ??= new Mailbox(this.ctx.storage, this.env)
    return this.#mailbox
  }
}
