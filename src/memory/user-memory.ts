import { DurableObject } from 'cloudflare:workers'
import { Failure } from '../base/failure.ts'
import type { Memory } from '../engine/dialogue.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { serve } from '../platform/rpc.ts'
import { type Entry, Memories, type Search } from './memories.ts'

/** The version of everything that a user's object stores. */
const FORMAT = 1

export class UserMemories {
  readonly #storage: DurableObjectStorage

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage
    const format = storage.kv.get<number>('format') ?? FORMAT
    if (format > FORMAT) {
      throw new Failure(
        'format_too_new',
        `this user's memory is stored in format ${format}, and this release reads up to ${FORMAT}. Deploy the newer release again`,
      )
    }
  }

  write(entry: Entry): void {
    const memories = new Memories(this.#storage.sql)
    if (!memories.exists) this.#storage.kv.put('format', FORMAT)
    memories.write(entry)
  }

  search(search: Search): Memory[] {
    return new Memories(this.#storage.sql).search(search)
  }

  erase(): Promise<void> {
    return this.#storage.deleteAll()
  }
}

/** One object for each tenant and `user_id`. */
export class UserMemory extends DurableObject<Env> implements Host {
  invoke(_: Address, method: string, args: unknown[]) {
    return serve(() => new UserMemories(this.ctx.storage), method, args)
  }
}
