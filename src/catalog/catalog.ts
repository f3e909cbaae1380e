import { LRUCache } from 'lru-cache'
import { Failure } from '../base/failure.ts'
import { quote, suggest } from '../base/issue.ts'
import { type Json, own } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { sizeOf } from '../base/size.ts'
import type { Env } from '../platform/env.ts'
import type { Principal } from '../platform/principal.ts'
import { type Remote, tenantPart } from '../platform/rpc.ts'
import type { Bundled } from './bundled.ts'
import type { CatalogStore, Change, Publication, VersionQuery } from './entry.ts'
import { type Content, digestOf, KINDS, type Kind, type Listing, type Names, singular } from './entry.ts'

/** What a caller says of a change. The catalog adds the rest. */
export type ChangeOptions = Omit<Change, 'id' | 'bundled'>

const NAMES_FRESH_MS = 5_000

// Shared by the requests of one isolate, so that starting a run needs no other object.
const recentNames = new LRUCache<string, { names: Names; at: number }>({
  max: 500,
  maxSize: 8_000_000,
  sizeCalculation: ({ names }) => stringifyJson(names).length,
})
const definitions = new LRUCache<string, { definition: Json; at: number }>({
  maxSize: 8_000_000,
  sizeCalculation: ({ definition }) => sizeOf(definition),
})
let changes = 0

/** One tenant's definitions. Those that it has published override bundled ones of the same name. */
export class Catalog {
  readonly tenant: string
  readonly #kv: KVNamespace
  readonly #registry: Remote<CatalogStore>
  readonly #bundled: Bundled

  constructor(env: Env, principal: Principal, bundled: Bundled) {
    this.tenant = principal.tenant
    this.#kv = env.DEFINITIONS
    this.#registry = tenantPart<CatalogStore>(env, principal, 'registry', {
      names: true,
      content: true,
      versions: true,
      put: true,
    })
    this.#bundled = bundled
  }

  /** Unless `fresh`, what another isolate has published may be missing for five seconds. */
  async names(fresh = false): Promise<Names> {
    const [recent, at, changesBefore] = [recentNames.get(this.tenant), Date.now(), changes]
    if (!fresh && recent && at - recent.at < NAMES_FRESH_MS) return recent.names
    const published = await this.#registry.names()
    const names = Object.fromEntries(
      KINDS.map((kind) => [kind, { ...this.#bundled.names[kind], ...published[kind] }]),
    ) as Names
    // Do not cache the answer if this isolate changed the catalog meanwhile: the answer may predate that change.
    if (changes === changesBefore) recentNames.set(this.tenant, { names, at })
    return names
  }

  async listing(kind: Kind, name: string, fresh = false): Promise<Listing> {
    const listings = (await this.names(fresh))[kind]
    const listing = own(listings, name)
    if (listing) return listing
    if (!fresh) return this.listing(kind, name, true)
    throw new Failure(
      `${singular(kind)}_not_found`,
      `no ${singular(kind)} ${quote(name)}. ${suggest(name, Object.keys(listings))}`,
    )
  }

  /**
   * A version as it was last published, since publishing it again may have put its keys in another order. A copy of the
   * current version is checked against its listing. A copy of any other is trusted for as long as the names are.
   */
  async definition(kind: Kind, name: string, version: string): Promise<Json> {
    const listing = own((await this.names())[kind], name)
    const current = listing?.version === version ? listing : undefined
    const bundled = current?.bundled && this.#bundled.content(kind, name, version)
    if (bundled) return bundled.definition
    const isListed = (copy: Json) => current?.digest === undefined || current.digest === digestOf(copy)

    const [key, at] = [this.#key(kind, name, version), Date.now()]
    const cached = definitions.get(key)
    if (cached && (current ? isListed(cached.definition) : at - cached.at < NAMES_FRESH_MS)) return cached.definition
    // KV keeps a version as it was first published, and may lag or have cached a miss. The tenant's object has the latest.
    const text = current && (await this.#kv.get(key).catch(logKvFailure))
    const stored = text && parseJson<Json>(text)
    const read = stored && isListed(stored) ? stored : (await this.content(kind, name, version)).definition
    // Keep the same object if nothing has changed, so that it is not compiled again.
    const definition = cached && digestOf(cached.definition) === digestOf(read) ? cached.definition : read
    definitions.set(key, { definition, at })
    return definition
  }

  async content(kind: Kind, name: string, version: string): Promise<Content> {
    const content = (await this.#registry.content(kind, name, version)) ?? this.#bundled.content(kind, name, version)
    if (content) return content
    throw new Failure('version_not_found', `the ${singular(kind)} ${quote(name)} has no version ${quote(version)}`)
  }

  /** Newest first, so the current version leads. */
  async versions(kind: Kind, name: string, query: Omit<VersionQuery, 'bundled'>): Promise<Publication[]> {
    await this.listing(kind, name, true)
    return this.#registry.versions(kind, name, { ...query, bundled: this.bundledVersion(kind, name) })
  }

  async put(kind: Kind, listing: Listing, content: Content, options: ChangeOptions): Promise<void> {
    const isNew = await this.#registry.put(kind, listing, content, this.#change(kind, listing.name, options))
    const key = this.#key(kind, listing.name, listing.version)
    this.#changed()
    definitions.delete(key)
    if (isNew) await this.#kv.put(key, stringifyJson(content.definition)).catch(logKvFailure)
  }

  async remove(kind: Kind, name: string, options: ChangeOptions): Promise<void> {
    if ((await this.listing(kind, name, true)).bundled) {
      throw new Failure(
        'bundled_definition',
        `${quote(name)} ships with the Worker and cannot be deleted. Publish your own under that name to replace it`,
      )
    }
    const versions = await this.#registry.remove(kind, name, this.#change(kind, name, options))
    const keys = versions.map((version) => this.#key(kind, name, version))
    this.#changed()
    for (const key of keys) definitions.delete(key)
    await Promise.all(keys.map((key) => this.#kv.delete(key).catch(logKvFailure)))
  }

  /** The version that ships in the Worker, whether or not the tenant has replaced it. */
  bundledVersion(kind: Kind, name: string): string | undefined {
    return own(this.#bundled.names[kind], name)?.version
  }

  #change(kind: Kind, name: string, options: ChangeOptions): Change {
    return { ...options, id: crypto.randomUUID(), bundled: this.bundledVersion(kind, name) }
  }

  #changed() {
    changes++
    recentNames.delete(this.tenant)
  }

  #key(kind: Kind, name: string, version: string) {
    return `v1/${this.tenant}/${kind}/${name}/${version}`
  }
}

// The tenant's object has every definition, so nothing is lost when KV fails.
const logKvFailure = (error: unknown) => void console.warn({ message: 'a call to KV failed', error: String(error) })
