import type { Issue } from '../base/issue.ts'
import { canonical, isObject, type Json, mapValues } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Schedule, TriggerEvent } from '../graph/trigger.ts'
import { sha256 } from '../platform/hash.ts'

export const KINDS = ['workflows', 'protocols', 'roles', 'triggers'] as const
export type Kind = (typeof KINDS)[number]

type Singular<Plural> = Plural extends `${infer One}s` ? One : never
export type Noun = Singular<Kind>
export const singular = (kind: Kind) => kind.slice(0, -1) as Noun

/** What is known of a name without reading its definition. */
export type Listing = {
  name: string
  version: string
  /** Tells apart definitions of one version whose keys are in different orders. It is not shown to callers. */
  digest?: string
  description?: string
  intents?: { domain: string; operation: string }[]
  schedule?: Schedule
  on?: TriggerEvent
  bundled?: boolean
}

export type Names = Record<Kind, Record<string, Listing>>

/** `source` is the text as it was published, comments and all. */
export type Content = { definition: Json; source: string }

/** Reports the intents that another published workflow already handles. Overriding a bundled workflow's is allowed. */
export function takenIntents({ name, intents = [] }: Omit<Listing, 'version'>, workflows: Names['workflows']): Issue[] {
  const others = Object.values(workflows).filter((other) => other.name !== name && !other.bundled)
  return intents.flatMap(({ domain, operation }, index) => {
    const rival = others.find((other) =>
      other.intents?.some((intent) => intent.domain === domain && intent.operation === operation),
    )
    const message = `the workflow "${rival?.name}" already takes ${domain}/${operation}. Remove the intent from one of them`
    return rival ? [{ path: `intents[${index}]`, message }] : []
  })
}

const ORDERED = new Set(['nodes', 'branches', 'members'])

function keepOrder(value: Json, key = ''): Json {
  if (Array.isArray(value)) return value.map((item) => keepOrder(item))
  if (!isObject(value)) return value
  const members = mapValues(value, keepOrder)
  return ORDERED.has(key) ? { order: Object.keys(value), members } : members
}

/** The hash of what a definition says. Layout, comments and key order do not count, but the order of nodes does. */
export const versionOf = (definition: Json): string => sha256(canonical(keepOrder(definition))).slice(0, 24)

/** Caches `build` by object identity. The catalog returns the same object for a definition, so each is built once. */
export function memoized<T>(build: (definition: Json) => T): (definition: Json) => T {
  const built = new WeakMap<object, T>()
  return (definition) => {
    const value = built.get(definition as object) ?? build(definition)
    built.set(definition as object, value)
    return value
  }
}

/** The hash of a definition with its keys in the order written, which a run's values keep. */
export const digestOf = memoized((definition) => sha256(stringifyJson(definition)).slice(0, 24))

/** The versions that a name must be at, or must not be at, for a change to go ahead. `*` stands for any version. */
export type Precondition = { match?: string[]; noneMatch?: string[] }

export type Change = Precondition & {
  /** The version that ships in the Worker under the same name, which is current while the tenant has none. */
  bundled?: string
  /** The same in each automatic repeat of the call, so that the change is made once. */
  id: string
  /** The caller's `Idempotency-Key`, if it sent one. */
  idempotencyKey?: { key: string; fingerprint: string }
}

/** A version in a name's history. A later one has a higher `position`, and the bundled one has 0. */
export type Publication = { position: number; version: string; publishedAt: number | null }

/** Asks for versions below the position `before`. `bundled` is as in `Change`. */
export type VersionQuery = { before?: number; limit: number; bundled?: string }

/** Where a tenant's published definitions are stored. */
export interface CatalogStore {
  names(): Names
  content(kind: Kind, name: string, version: string): Content | null
  /** Newest first. */
  versions(kind: Kind, name: string, query: VersionQuery): Publication[]
  /** Points a name at a version. Returns whether the version is new. */
  put(kind: Kind, listing: Listing, content: Content, change: Change): boolean
  /** Returns the versions that were removed with the name. */
  remove(kind: Kind, name: string, change: Change): string[]
}
