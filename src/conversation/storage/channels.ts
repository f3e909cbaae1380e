import type { JsonObject } from '../../base/json.ts'
import type { Log } from './log.ts'
import { diffMembers, type Patch, Patcher } from './patch.ts'

/** One workflow's conversation-scoped channels, with every version that a run has read. */
export class ConversationChannels {
  readonly #log: Log<Patch, JsonObject>
  #latest: JsonObject | undefined

  constructor(log: Log<Patch, JsonObject>) {
    this.#log = log
  }

  get version(): number {
    return this.#log.seq
  }

  get values(): JsonObject {
    this.#latest ??= this.#read()
    return this.#latest
  }

  at(version: number): JsonObject {
    return version === this.version ? this.values : this.#read(version)
  }

  set(channels: JsonObject): void {
    const values = { ...this.values, ...channels }
    this.#log.append(diffMembers(this.values, values), this.version + 1)
    this.#latest = values
    if (this.#log.needsSnapshot) this.#log.snapshot(values)
  }

  #read(version?: number): JsonObject {
    const patcher = new Patcher()
    let values: unknown = {}
    for (const entry of this.#log.restore(version === undefined ? undefined : version + 1)) {
      if (version !== undefined && entry.seq > version) break
      values = 'snapshot' in entry ? entry.snapshot : patcher.apply(values, entry.update)
    }
    return values as JsonObject
  }
}
