import type { Memory } from '../engine/dialogue.ts'
import { type Entry, Memories, type MemoryPage, type Search } from './memories.ts'

/** What is remembered of one user. `onCreate` is called before the first write. */
export class UserMemories {
  readonly #storage: DurableObjectStorage
  readonly #onCreate: () => void

  constructor(storage: DurableObjectStorage, onCreate: () => void) {
    this.#storage = storage
    this.#onCreate = onCreate
  }

  write(entry: Entry): void {
    const memories = new Memories(this.#storage)
    if (!memories.exists) this.#onCreate()
    memories.write(entry)
  }

  search(search: Search): Memory[] {
    return new Memories(this.#storage).search(search)
  }

  page(after: number): MemoryPage {
    return new Memories(this.#storage).page(after)
  }

  erase(): Promise<void> {
    return this.#storage.deleteAll()
  }
}
