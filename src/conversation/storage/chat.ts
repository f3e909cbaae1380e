import { stageAfter } from '../../agent/history.ts'
import type { Same } from '../../base/same-type.ts'
import type { ChatWindow, Message, Stage } from '../../engine/dialogue.ts'
import type { Log } from './log.ts'
import { MIGRATIONS, VERSION } from './migrations.ts'
import type { KeptText } from './quotes.ts'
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
  /** In an entry without messages: a summary, or what a regenerated turn had said. Journals quote it. */
  text?: string
}
export type StoredMessage = Origin & { seq: number; at: number; message: Message }

/** Holds the place of a message that was removed. No prompt gets anything of it. */
const REMOVED: Message = { role: 'assistant', parts: [] }
const EMPTY_ENTRY: ChatEntry = { format: VERSION, run: '', at: 0, messages: [] }

// How many of the latest entries their runs may quote.
const QUOTABLE_ENTRIES = 8
// `replace` must fit the text into one row.
const MAX_QUOTABLE_LENGTH = 100_000

export type ChatHead = {
  log: number
  /** `summary` covers the messages up to and including this one. */
  upTo: number
  summary?: string
  /** Where the log has the summary too, and whose runs may quote it there. */
  summaryEntry?: { position: number; user?: string }
  stage: Stage
}

// These fail to compile when a type here no longer says what `schema.ts` does.
true satisfies Same<ChatEntry, schema.ChatEntry>
true satisfies Same<ChatHead, schema.ChatHead>

const upToDate = ({ format = 1, messages }: ChatEntry) =>
  MIGRATIONS.slice(format - 1).reduce<Record<string, unknown>[]>(
    (old, { message }) => (message ? old.map(message) : old),
    messages,
  ) as Message[]

/** The one text of an entry that journals may quote. Stored quotes depend on this choice, so it must not change. */
function quotableIn(entry: ChatEntry): string | undefined {
  const said = upToDate(entry)[0]?.parts.find((part) => part.type === 'text')?.text
  return entry.text ?? (said && said.length <= MAX_QUOTABLE_LENGTH ? said : undefined)
}

/**
 * All of a conversation's messages, numbered from 1. Compaction deletes none; it only changes which a model is shown.
 */
export class Chat {
  readonly #log: Log<ChatEntry, never>
  readonly #save: (head: ChatHead) => void
  #head: ChatHead
  /** The messages after `upTo`, so that a turn costs the same however long the chat is. */
  #recent: StoredMessage[] | undefined
  #quotable: (KeptText & Origin)[] = []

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
    const entry = { format: VERSION, ...origin, at, messages }
    const [position, text] = [this.#append(entry), quotableIn(entry)]
    if (text && !origin.fromIntent)
      this.#quotable = [...this.#quotable, { ...origin, place: { chat: position }, text }].slice(-QUOTABLE_ENTRIES)
    this.#recent?.push(...messages.map((message, index) => ({ seq: first + index, ...origin, at, message })))
    const stage = messages.reduce(stageAfter, this.stage)
    if (stage !== this.stage) this.#setHead({ stage })
  }

  /**
   * If all that was said is for one user, or for none, pass `sole`. The log then keeps the summary for their runs to quote,
   * until they are erased. A summary of several users' messages must not be kept, since erasing one would leave it.
   */
  summarise(upTo: number, summary: string, sole?: { user?: string }): void {
    if (upTo <= this.#head.upTo) return
    this.#recent = this.#recent?.filter(({ seq }) => seq > upTo)
    const entry = { format: VERSION, run: '', ...sole, at: Date.now(), messages: [], text: summary }
    this.#setHead({ upTo, summary, summaryEntry: sole && { position: this.#append(entry), ...sole } })
  }

  /** What a run has lately said, and the summary. None of it is removed before the run is. */
  quotableBy(run: string, user: string | undefined): KeptText[] {
    const said = this.#quotable.filter((entry) => entry.run === run && entry.user === user)
    const { summary, summaryEntry } = this.#head
    if (!summary || !summaryEntry || summaryEntry.user !== user) return said
    return [...said, { place: { chat: summaryEntry.position }, text: summary }]
  }

  textAt(position: number): string | undefined {
    const [found] = this.#log.updatesFrom(position)
    return found && quotableIn(found.entry)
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

  /** Takes some entries' messages out of the history. What their runs may have quoted stays, until `remove` takes it. */
  replace(select: (entry: ChatEntry) => boolean): void {
    this.#log.rewrite((entry) => {
      if (entry.messages.length === 0 || !select(entry)) return undefined
      const text = entry.fromIntent ? undefined : quotableIn(entry)
      return text ? { format: VERSION, run: entry.run, user: entry.user, at: 0, messages: [], text } : EMPTY_ENTRY
    })
    this.#recent = undefined
  }

  /**
   * Removes some entries, which no run that stays may have quoted. The other messages keep their numbers. Returns how many
   * entries are left.
   */
  remove(select: (entry: ChatEntry) => boolean): number {
    let left = 0
    this.#log.rewrite((entry) => {
      if (entry.messages.length === 0 && entry.text === undefined) return undefined
      if (select(entry)) return EMPTY_ENTRY
      left++
      return undefined
    })
    this.#recent = undefined
    this.#quotable = []
    return left
  }

  /** The next turn is shown the whole history again, and compacts that. */
  forgetSummary(): void {
    this.#recent = undefined
    this.#setHead({ upTo: 0, summary: undefined, summaryEntry: undefined })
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

  /** Returns the entry's position. */
  #append(entry: ChatEntry): number {
    const seq = this.length + entry.messages.length
    const position = this.#log.nextPosition(seq)
    this.#log.append(entry, seq)
    return position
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
