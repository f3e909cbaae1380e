import { DurableObject } from 'cloudflare:workers'
import { own } from '../base/json.ts'
import type { ObjectClass } from '../conversation/object.ts'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { type Permission, type Permissions, triggerOf } from '../platform/principal.ts'
import { serveGuarded } from '../platform/rpc.ts'
import { settingsOf } from '../platform/settings.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'
import { Keyring } from './keyring.ts'
import { Registry } from './registry.ts'
import { RequestBackfill } from './request-backfill.ts'
import { RequestList } from './request-list.ts'
import { RunList } from './run-list.ts'
import { Scheduler } from './scheduler.ts'
import type { TenancyOf } from './tenancy.ts'

const FORMAT: StoredFormat = { subject: 'this tenant', version: versionIn('meta'), migrations: [] }
const RETRY_MS = 5_000

const PERMISSIONS: Record<string, Record<string, Permission>> = {
  registry: {
    names: 'start',
    content: 'start',
    put: 'administer',
    remove: 'administer',
  } satisfies Permissions<Registry>,
  runs: {
    list: 'operate',
    record: 'internal',
    forget: 'internal',
    forgetConversation: 'internal',
  } satisfies Permissions<RunList>,
  requests: {
    list: 'operate',
    keepOnly: 'internal',
    add: 'internal',
    forgetConversation: 'internal',
  } satisfies Permissions<RequestList>,
  keyring: { callbackSecret: 'administer' } satisfies Permissions<Keyring>,
}

type Meta = { format: number; tenant: string }

/**
 * One object for each tenant: the names of its definitions, its lists of runs and requests, and its schedules. No run waits for it.
 */
export function tenantClass(tenancyOf: TenancyOf): ObjectClass {
  return class Tenant extends DurableObject<Env> implements Host {
    readonly #scheduler = new Scheduler(this.ctx.storage)
    #parts: Record<string, object> | undefined
    #backfill: RequestBackfill | undefined

    invoke(address: Address, method: string, args: unknown[]) {
      const [part = '', name = ''] = method.split('.')
      const service = () => this.#open(address.tenant)[part] ?? {}
      return serveGuarded(address, own(PERMISSIONS, part) ?? {}, service, name, args)
    }

    override alarm() {
      return handleAlarm(this.ctx.storage, { subject: "a tenant's schedules", retryMs: RETRY_MS }, async () => {
        const meta = this.ctx.storage.kv.get<Meta>('meta')
        if (!meta) return
        this.#open(meta.tenant)
        await this.#scheduler.onAlarm(tenancyOf(this.env, triggerOf(meta.tenant)))
        await this.#backfill?.onAlarm(this.env, meta.tenant)
      })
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
      const runs = new RunList(storage)
      this.#backfill = new RequestBackfill(storage, runs)
      const requests = new RequestList(storage, settingsOf(this.env).publicUrl, () => this.#backfill?.wake())
      this.#parts = { registry, runs, requests, keyring: new Keyring(storage) }
      return this.#parts
    }
  }
}
