import { Failure } from '../../base/failure.ts'
import { own } from '../../base/json.ts'
import { TURN_NODE } from '../../catalog/resolve.ts'
import type { Conversations } from '../../conversation/client.ts'
import { EventReader, type EventStream } from '../../conversation/event-lines.ts'
import { parseRunId } from '../../conversation/ids.ts'
import type { StreamEvent } from '../../engine/events.ts'
import type { PartialRunView } from '../../engine/inspect.ts'
import type { OpenRequest } from '../../engine/messages.ts'
import { hasEnded } from '../../engine/records.ts'
import type { PublicTokens } from '../../engine/usage.ts'
import { errorOf } from '../problem.ts'
import { AppendOnlyText } from '../streams/append-only-text.ts'
import type { OpenAiError } from './errors.ts'
import { fromFailedRun, NOT_RETRIED } from './errors.ts'

// A turn is followed through a timer that ends this soon. Any other wait ends the answer.
const SHORT_WAIT_MS = 60_000
const MAX_RECONNECTS = 3
const FINISH_REASONS = { length: 'length', 'content-filter': 'content_filter' }

/** More of the answer's text and, with the last of it, how the answer ended. */
export type TurnProgress = {
  text: string
  end?: { finishReason: string; usage: ReturnType<typeof usageOf> } | { error: OpenAiError }
}

const endsSoon = ({ kind, deadline }: OpenRequest) =>
  kind !== 'human' && deadline !== undefined && Date.parse(deadline) <= Date.now() + SHORT_WAIT_MS

/** It leaves out prompts and links, which may be meant for staff, while the text is shown to whoever is chatting. */
function waitingNotice({ id, waiting = [] }: PartialRunView): string {
  const questions = waiting.filter(({ kind }) => kind === 'human')
  const tools = [...new Set(questions.flatMap(({ tool }) => tool?.name ?? []))]
  const needed = tools.length > 0 ? `approval to call ${tools.join(', ')}` : "a person's approval or answer"
  const reason =
    questions.length > 0
      ? `This needs ${needed}, which a reply here cannot give.`
      : 'This is waiting, and will go on by itself.'
  return `[${reason} Follow it at /v1/runs/${id}]`
}

const usageOf = (tokens: PublicTokens) => ({
  prompt_tokens: tokens.input_tokens,
  completion_tokens: tokens.output_tokens,
  total_tokens: tokens.total_tokens,
  prompt_tokens_details: { cached_tokens: tokens.cached_input_tokens },
  completion_tokens_details: { reasoning_tokens: tokens.reasoning_tokens },
})

/** Reads a completion's events as the text of its answer, until the run ends or has to wait. */
export class Turn {
  readonly #id: string
  readonly #conversation: ReturnType<Conversations['at']>
  readonly #isLive: boolean
  readonly #text = new AppendOnlyText()
  #reader: EventReader
  #seq = 0
  #reconnects = 0
  #isClosed = false
  #hasCalledTools = false
  #finishReason = 'stop'

  /** Unless `isLive`, partial output is passed over, so the text has nothing of an attempt that failed. */
  constructor(conversations: Conversations, events: EventStream, isLive: boolean) {
    this.#id = events.runId
    this.#conversation = conversations.at(parseRunId(events.runId).conversation)
    this.#reader = new EventReader(events)
    this.#isLive = isLive
  }

  async next(): Promise<TurnProgress> {
    try {
      return await this.#read()
    } catch (thrown) {
      const { code } = errorOf(thrown)
      const message = `the run could not be followed to its end, and may have called tools. See /v1/runs/${this.#id}`
      return { text: '', end: { error: { status: NOT_RETRIED, code, message } } }
    }
  }

  async #read(): Promise<TurnProgress> {
    const events = await this.#reader.events().catch(() => undefined)
    if (!events) return this.#afterStream()
    const text = events.map((event) => this.#take(event)).join('')
    const run = events.at(-1)?.type === 'run.waiting' && (await this.#pausedRun())
    if (!run) return { text }
    await this.close()
    return {
      text: text + this.#text.finish(waitingNotice(run)),
      end: { finishReason: 'stop', usage: usageOf(run.usage) },
    }
  }

  /** Stops listening, and leaves the run as it is. */
  close(): Promise<void> {
    this.#isClosed = true
    return this.#reader.cancel().catch(() => {})
  }

  /** Cancels the run, unless its answer has ended. One that waits for approval stays open. */
  async abandon(): Promise<void> {
    if (this.#isClosed) return
    await this.#conversation.act(this.#id, { type: 'cancel' }, undefined, { waitMs: 0, omit: ['state', 'waiting'] })
  }

  #take(event: StreamEvent): string {
    this.#seq = event.seq ?? this.#seq
    if (event.type === 'tool.called') this.#hasCalledTools = true
    // What tools and the workflows behind them say is not part of the answer.
    if (event.path !== TURN_NODE) return ''
    if (event.type === 'node.delta' && this.#isLive) return this.#text.write(event.data.text, event.data.offset)
    if (event.type !== 'model.returned' || event.data.purpose !== 'reply') return ''
    this.#finishReason = own(FINISH_REASONS, event.data.finish ?? '') ?? 'stop'
    return this.#text.finish(event.data.text ?? '')
  }

  async #readRun(): Promise<PartialRunView> {
    const { run } = (await this.#conversation.read(this.#id, { waitMs: 0, omit: ['state'] })) as { run: PartialRunView }
    return run
  }

  /** The run, if it is in a long wait. A repeated request also reads of waits that are over, and goes past them. */
  async #pausedRun(): Promise<PartialRunView | undefined> {
    const run = await this.#readRun()
    if (run.status !== 'waiting' || run.waiting?.every(endsSoon)) return undefined
    return (await this.#hasReadAll()) ? run : undefined
  }

  async #hasReadAll(): Promise<boolean> {
    return (await this.#conversation.events(this.#id, this.#seq, 1)).items.length === 0
  }

  /** The stream also ends when the conversation's object restarts, as in a deploy. It is then opened again. */
  async #afterStream(): Promise<TurnProgress> {
    if (this.#isClosed)
      return { text: '', end: { error: { status: NOT_RETRIED, code: 'cancelled', message: 'the caller has left' } } }
    const { status, error, usage } = await this.#readRun()
    if (hasEnded(status) && (await this.#hasReadAll())) {
      this.#isClosed = true
      if (error) return { text: '', end: { error: fromFailedRun(this.#id, error, this.#hasCalledTools) } }
      return { text: '', end: { finishReason: this.#finishReason, usage: usageOf(usage) } }
    }
    if (++this.#reconnects > MAX_RECONNECTS) throw new Failure('unavailable', 'the conversation keeps restarting')
    this.#reader = new EventReader((await this.#conversation.read(this.#id, { after: this.#seq })) as EventStream)
    if (this.#isClosed) await this.close()
    return { text: '' }
  }
}
