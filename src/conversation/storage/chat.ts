import { stageAfter } from '../../agent/history.ts'
import type { Same } from '../../base/same-type.ts'
import type { ChatWindow, Message, Stage } from '../../engine/dialogue.ts'
import type { Log } from './log.ts'
import { MIGRATIONS, VERSION } from './migrations.ts'
import type * as schema from './schema.ts'

type ChatEntry = { format?: number; run: string; at: number; messages: Message[] }
export type StoredMessage = { seq: number; run: string; at: number; message: Message }

/** `summary` covers the messages up to and including number `upTo`. */
export type ChatHead = { log: number; upTo: number; summary?: string; stage: Stage }

// These fail to compile when a type here no longer says what `schema.ts` does.
true satisfies Same<ChatEntry, schema.ChatEntry>
true satisfies Same<ChatHead, schema.ChatHead>

const upToDate = ({ format = 1, messages }: ChatEntry) =>
  MIGRATIONS.slice(format - 1).reduce<Record<string, unknown>[]>(
    (old, { message }) => (message ? old.map(message) : old),
    messages,
  ) as Message[]

/**
 * All of a conversation's messages, numbered from 1. Compaction deletes none; it only changes which a model is shown.
 */
export class Chat {
  readonly #log: Log<ChatEntry, never>
  readonly #save: (head: ChatHead) => void
  #head: ChatHead
  /** The messages after `upTo`, so that a turn costs the same however long the chat is. */
  #recent: StoredMessage[] | undefined

  constructor(log: Log<ChatEntry, never>, head: ChatHead, save: (head: ChatHead) => void) {
    this.#log = log
    this.#head = head
    this.#save = save
  }

  get length(): number {
    return this.#log.seq
  }

  get stage(): Stage {
    return this.#head.stage
  }

  get window(): ChatWindow {
    const { upTo, summary, stage } = this.#head
    return { from: upTo, to: this.length, summary, stage, since: this.#loaded()[0]?.at ?? Date.now() }
  }

  say(run: string, messages: Message[]): void {
    const [at, first] = [Date.now(), this.length + 1]
    this.#log.append({ format: VERSION, run, at, messages }, this.length + messages.length)
    this.#recent?.push(...messages.map((message, index) => ({ seq: first + index, run, at, message })))
    const stage = messages.reduce(stageAfter, this.stage)
    if (stage !== this.stage) this.#setHead({ stage })
  }

  summarise(upTo: number, summary: string): void {
    if (upTo <= this.#head.upTo) return
    this.#recent = this.#recent?.filter(({ seq }) => seq > upTo)
    this.#setHead({ upTo, summary })
  }

  between(from: number, to: number): Message[] {
    const source = from >= this.#head.upTo ? this.#loaded().values() : this.after(from)
    return [...source.filter(({ seq }) => seq > from).take(to - from)].map(({ message }) => message)
  }

  *after(after: number): Generator<StoredMessage> {
    for (const { seq: last, update } of this.#log.updates(after)) {
      const { run, at } = update
      const messages = upToDate(update)
      const numbered = messages.map((message, index) => ({ seq: last - messages.length + index + 1, run, at, message }))
      yield* numbered.filter(({ seq }) => seq > after)
    }
  }

  #loaded() {
    this.#recent ??= [...this.after(this.#head.upTo)]
    return this.#recent
  }

  #setHead(fields: Partial<ChatHead>) {
    this.#head = { ...this.#head, ...fields }
    this.#save(this.#head)
  }
}
