import { DurableObject } from 'cloudflare:workers'
import { messageOf } from '../base/failure.ts'
import type { ObjectClass } from '../conversation/object.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { serve } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'
import { Keyring } from './keyring.ts'
import { Registry } from './registry.ts'
import { RunList } from './run-list.ts'
import { Scheduler } from './scheduler.ts'
import type { TenancyOf } from './tenancy.ts'

const FORMAT: StoredFormat = { subject: 'this tenant', version: versionIn('meta'), migrations: [] }
const RETRY_MS = 5_000

type Meta = { format: number; tenant: string }

/** One object for each tenant: its names, its list of runs and its schedules. No run waits for it. */
export function tenantClass(tenancyOf: TenancyOf): ObjectClass {
  return class Tenant extends DurableObject<Env> implements Host {
    readonly #scheduler = new Scheduler(this.ctx.storage)
    #parts: Record<string, object> | undefined

    invoke({ tenant }: Address, method: string, args: unknown[]) {
      const [part = '', name = ''] = method.split('.')
      return serve(() => this.#open(tenant)[part] ?? {}, name, args)
    }

    override async alarm() {
      const meta = this.ctx.storage.kv.get<Meta>('meta')
      if (!meta) return
      try {
        this.#open(meta.tenant)
        await this.#scheduler.onAlarm(tenancyOf(this.env, meta.tenant))
      } catch (thrown) {
        // The platform gives up on an alarm after six failures, and nothing else would set it again.
        console.error({ message: "a tenant's schedules cannot go on for now", error: messageOf(thrown) })
        await this.ctx.storage.setAlarm(Date.now() + RETRY_MS)
      }
    }

    #open(tenant: string) {
      if (this.#parts) return this.#parts
      const { storage } = this.ctx
      openStorage(storage, FORMAT)
      if (!storage.kv.get('meta')) storage.kv.put<Meta>('meta', { format: currentVersion(FORMAT), tenant })
      const registry: Registry = new Registry(
        storage,
        (kind) => kind === 'triggers' && this.#scheduler.follow(registry.names().triggers),
      )
      this.#parts = { registry, runs: new RunList(storage), keyring: new Keyring(storage) }
      return this.#parts
    }
  }
}
