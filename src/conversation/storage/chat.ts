import { stageAfter } from '../../agent/history.ts'
import type { Same } from '../../base/same-type.ts'
import type { ChatWindow, Message, Stage } from '../../engine/dialogue.ts'
import type { Log } from './log.ts'
import { MIGRATIONS, VERSION } from './migrations.ts'
import type * as schema from './schema.ts'

/** Where messages come from. `run` is empty for a sentence that reached no run. */
export type Origin = { run: string; user?: string; messageId?: string; fromIntent?: boolean }
export type ChatEntry = {
  format?: number
  run: string
  at: number
  user?: string
  messageId?: string
  fromIntent?: boolean
  messages: Message[]
}
export type StoredMessage = Origin & { seq: number; at: number; message: Message }

/** Holds the place of a message that was removed. No prompt gets anything of it. */
const REMOVED: Message = { role: 'assistant', parts: [] }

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

  say(origin: Origin, messages: Message[]): void {
    const [at, first] = [Date.now(), this.length + 1]
    this.#log.append({ format: VERSION, ...origin, at, messages }, this.length + messages.length)
    this.#recent?.push(...messages.map((message, index) => ({ seq: first + index, ...origin, at, message })))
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
    const messages: Message[] = Array(to - from).fill(REMOVED)
    for (const { seq, message } of source) {
      if (seq > to) break
      if (seq > from) messages[seq - from - 1] = message
    }
    return messages
  }

  /** Removes some entries' messages. The others keep their numbers. Returns how many entries still have any. */
  remove(select: (entry: ChatEntry) => boolean): number {
    let left = 0
    this.#log.rewrite((entry) => {
      if (entry.messages.length === 0) return undefined
      if (select(entry)) return { format: VERSION, run: '', at: 0, messages: [] }
      left++
      return undefined
    })
    this.#recent = undefined
    return left
  }

  /** The next turn is shown the whole history again, and compacts that. */
  forgetSummary(): void {
    this.#recent = undefined
    this.#setHead({ upTo: 0, summary: undefined })
  }

  erase(): void {
    this.#log.erase()
  }

  *after(after: number): Generator<StoredMessage> {
    for (const { seq: last, update } of this.#log.updates(after)) {
      const { run, user, messageId, fromIntent, at } = update
      const messages = upToDate(update)
      const numbered = messages.map((message, index) => ({
        seq: last - messages.length + index + 1,
        run,
        user,
        messageId,
        fromIntent,
        at,
        message,
      }))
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
