import { createDurable, proxyDurable } from 'itty-durable'
import { LRUCache } from 'lru-cache'
import type { Env } from '../platform/env.ts'
import { withRetries } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'

/** A model's recent record. `failures` counts consecutive failures, and `reason` describes the last. */
export type Health = { failures: number; reason: string | null; at: number }
type Table = Record<string, Health>

const DOWN_AFTER_FAILURES = 3
const DOWN_FOR_MS = 30_000
const FRESH_MS = 10_000
const MAX_MODELS = 100
const MAX_CACHED_TENANTS = 200

export const isDown = (health: Health | undefined): boolean =>
  health !== undefined && health.failures >= DOWN_AFTER_FAILURES && Date.now() - health.at < DOWN_FOR_MS

function withOutcome(table: Table, model: string, reason: string | null): Table {
  const { [model]: before, ...others } = table
  const health = { failures: reason === null ? 0 : (before?.failures ?? 0) + 1, reason, at: Date.now() }
  return Object.fromEntries([...Object.entries(others).slice(1 - MAX_MODELS), [model, health]])
}

// The base class keeps the object's fields in the entry `data`.
const FORMAT: StoredFormat = { subject: 'the health of models', version: versionIn('data'), migrations: [] }

/**
 * One object for each tenant, with each model's recent failures. It only affects the order in which models are
 * tried, so losing its data is harmless.
 */
export class ProviderHealth extends createDurable() {
  format = currentVersion(FORMAT)
  models: Table = {}

  // The base class would copy every binding and secret into its state.
  constructor(state: DurableObjectState) {
    super(state, {})
    openStorage(state.storage, FORMAT)
  }

  async report(model: string, reason: string | null): Promise<Table> {
    this.models = withOutcome(this.models, model, reason)
    await this.persist()
    return this.models
  }

  read(): Table {
    return this.models
  }
}

type HealthObject = { report(model: string, reason: string | null): Promise<Table>; read(): Promise<Table> }

// The object named `models` may hold a table of all tenants' models together, and must not be read.
const objectOf = (env: Env, tenant: string): HealthObject =>
  proxyDurable(env.PROVIDER_HEALTH, { parse: true }).get(`tenant/${tenant}`)

// This isolate's copy of each tenant's table. Model calls read only this, so none waits for the tenant's object.
const copies = new LRUCache<string, { table: Table; syncedAt: number }>({ max: MAX_CACHED_TENANTS })

/**
 * Records a call's outcome; `reason` is null for a success. Never rejects. Consecutive successes reach the object at
 * most once in `FRESH_MS`.
 */
export async function reportHealth(env: Env, tenant: string, model: string, reason: string | null): Promise<void> {
  const copy = copies.get(tenant) ?? { table: {}, syncedAt: 0 }
  copies.set(tenant, copy)
  const isChange = reason !== null || copy.table[model]?.failures !== 0
  copy.table = withOutcome(copy.table, model, reason)
  if (!isChange && Date.now() - copy.syncedAt < FRESH_MS) return
  copy.syncedAt = Date.now()
  try {
    copy.table = await objectOf(env, tenant).report(model, reason)
  } catch (error) {
    console.warn({ message: 'provider health could not be shared', error: String(error) })
  }
}

export const readHealth = (env: Env, tenant: string): Promise<Table> => withRetries(() => objectOf(env, tenant).read())

/** Moves the models that are down to the end. None is left out, since a model may have recovered. */
export function healthiestFirst(tenant: string, models: string[]): string[] {
  const table = copies.get(tenant)?.table ?? {}
  return models.toSorted((a, b) => Number(isDown(table[a])) - Number(isDown(table[b])))
}
