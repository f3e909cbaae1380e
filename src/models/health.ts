import { createDurable, proxyDurable } from 'itty-durable'
import type { Env } from '../platform/env.ts'
import { currentVersion, openStorage, type StoredFormat, versionIn } from '../platform/stored-format.ts'

/** A model's recent record. `failures` counts consecutive failures, and `reason` describes the last. */
export type Health = { failures: number; reason: string | null; at: number }
type Table = Record<string, Health>

const DOWN_AFTER_FAILURES = 3
const DOWN_FOR_MS = 30_000
const FRESH_MS = 10_000
const MAX_MODELS = 100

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
 * One object for the whole Worker, with each model's recent failures. It only affects the order in which models are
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

const shared = (env: Env): { report(model: string, reason: string | null): Promise<Table>; read(): Promise<Table> } =>
  proxyDurable(env.PROVIDER_HEALTH, { parse: true }).get('models')

// This isolate's copy of the table. Model calls read only this, so none waits for the shared object.
let known: Table = {}
let syncedAt = 0

/**
 * Records a call's outcome; `reason` is null for a success. Never rejects. Consecutive successes reach the shared
 * object at most once in `FRESH_MS`.
 */
export async function reportHealth(env: Env, model: string, reason: string | null): Promise<void> {
  const isChange = reason !== null || known[model]?.failures !== 0
  known = withOutcome(known, model, reason)
  if (!isChange && Date.now() - syncedAt < FRESH_MS) return
  syncedAt = Date.now()
  try {
    known = await shared(env).report(model, reason)
  } catch (error) {
    console.warn({ message: 'provider health could not be shared', error: String(error) })
  }
}

export const readHealth = (env: Env): Promise<Table> => shared(env).read()

/** Moves the models that are down to the end. None is left out, since a model may have recovered. */
export const healthiestFirst = (models: string[]): string[] =>
  models.toSorted((a, b) => Number(isDown(known[a])) - Number(isDown(known[b])))
