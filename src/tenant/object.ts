import { DurableObject } from 'cloudflare:workers'
import { own } from '../base/json.ts'
import type { ObjectClass } from '../conversation/object.ts'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { tokenIn, triggerOf } from '../platform/principal.ts'
import { serveGuarded } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'
import { PERMISSIONS, partsFor } from './parts.ts'
import { Registry } from './registry.ts'
import { Scheduler } from './scheduler.ts'
import { openStores, type Stores } from './stores.ts'
import type { TenancyOf } from './tenancy.ts'

const FORMAT: StoredFormat = { subject: 'this tenant', version: versionIn('meta'), migrations: [] }
const RETRY_MS = 5_000

type Meta = { format: number; tenant: string }

/** One object for each tenant: the names of its definitions, its lists, batches and schedules. No run waits for its lists. */
export function tenantClass(tenancyOf: TenancyOf): ObjectClass {
  return class Tenant extends DurableObject<Env> implements Host {
    readonly #scheduler = new Scheduler(this.ctx.storage)
    #stores: Stores | undefined

    invoke(address: Address, method: string, args: unknown[]) {
      const [part = '', name = ''] = method.split('.')
      const service = () => own<object>(partsFor(this.#open(address.tenant), tokenIn(address.principal)), part) ?? {}
      return serveGuarded(address, own(PERMISSIONS, part) ?? {}, service, name, args)
    }

    override alarm() {
      return handleAlarm(this.ctx.storage, { subject: "a tenant's schedules", retryMs: RETRY_MS }, async () => {
        const meta = this.ctx.storage.kv.get<Meta>('meta')
        if (!meta) return
        // A delivery may be slow, and must not make a schedule late.
        for (const delivery of this.#open(meta.tenant).outbox.send())
          this.ctx.waitUntil(delivery.then(() => this.#setAlarm()))
        await this.#scheduler.onAlarm(tenancyOf(this.env, triggerOf(meta.tenant)))
        this.#setAlarm()
      })
    }

    #setAlarm() {
      const at = Math.min(this.#scheduler.dueAt, this.#stores?.outbox.dueAt ?? Number.POSITIVE_INFINITY)
      if (Number.isFinite(at)) this.ctx.storage.setAlarm(Math.max(Date.now() + 1, Math.ceil(at)))
    }

    #open(tenant: string): Stores {
      if (this.#stores) return this.#stores
      const { storage } = this.ctx
      openStorage(storage, FORMAT)
      if (!storage.kv.get('meta')) storage.kv.put<Meta>('meta', { format: currentVersion(FORMAT), tenant })
      const registry: Registry = new Registry(storage, (kind) => {
        if (kind !== 'triggers') return
        this.#scheduler.follow(registry.names().triggers)
        this.#setAlarm()
      })
      const setAlarm = () => this.#setAlarm()
      this.#stores = openStores(storage, { env: this.env, tenant, tenancyOf, registry, setAlarm })
      if (!this.#stores.backfill.isDone) setAlarm()
      return this.#stores
    }
  }
}
