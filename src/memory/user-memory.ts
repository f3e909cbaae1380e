import { DurableObject } from 'cloudflare:workers'
import type { Memory } from '../engine/dialogue.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import type { Permissions } from '../platform/principal.ts'
import { serveGuarded } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat } from '../platform/stored-format.ts'
import { type Entry, Memories, type Search } from './memories.ts'

const FORMAT: StoredFormat = {
  subject: "this user's memory",
  version: { read: (kv) => kv.get<number>('format'), write: (kv, version) => kv.put('format', version) },
  migrations: [],
}

export class UserMemories {
  readonly #storage: DurableObjectStorage

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage
    openStorage(storage, FORMAT)
  }

  write(entry: Entry): void {
    const memories = new Memories(this.#storage)
    if (!memories.exists) FORMAT.version.write(this.#storage.kv, currentVersion(FORMAT))
    memories.write(entry)
  }

  search(search: Search): Memory[] {
    return new Memories(this.#storage).search(search)
  }

  erase(): Promise<void> {
    return this.#storage.deleteAll()
  }
}

const PERMISSIONS: Permissions<UserMemories> = { write: 'internal', search: 'internal', erase: 'operate' }

/** One object for each tenant and `user_id`. */
export class UserMemory extends DurableObject<Env> implements Host {
  invoke(address: Address, method: string, args: unknown[]) {
    return serveGuarded(address, PERMISSIONS, () => new UserMemories(this.ctx.storage), method, args)
  }
}
