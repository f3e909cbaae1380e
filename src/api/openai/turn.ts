import { own } from '../../base/json.ts'
import { TURN_NODE } from '../../catalog/resolve.ts'
import type { Conversations } from '../../conversation/client.ts'
import type { EventStream } from '../../conversation/event-lines.ts'
import type { StreamEvent } from '../../engine/events.ts'
import type { PartialRunView } from '../../engine/inspect.ts'
import type { PublicTokens } from '../../engine/usage.ts'
import { errorOf } from '../problem.ts'
import { AppendOnlyText } from '../streams/append-only-text.ts'
import { Follower } from '../streams/follower.ts'
import type { OpenAiError } from './errors.ts'
import { fromFailedRun, NOT_RETRIED } from './errors.ts'

const FINISH_REASONS = { length: 'length', 'content-filter': 'content_filter' }

/** More of the answer's text and, with the last of it, how the answer ended. */
export type TurnProgress = {
  text: string
  end?: { finishReason: string; usage: ReturnType<typeof usageOf> } | { error: OpenAiError }
}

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
  readonly #follower: Follower
  readonly #isLive: boolean
  readonly #text = new AppendOnlyText()
  #hasCalledTools = false
  #finishReason = 'stop'

  /** Unless `isLive`, partial output is passed over, so the text has nothing of an attempt that failed. */
  constructor(conversations: Conversations, events: EventStream, isLive: boolean) {
    this.#follower = new Follower(conversations, events)
    this.#isLive = isLive
  }

  async next(): Promise<TurnProgress> {
    try {
      return await this.#read()
    } catch (thrown) {
      const { code } = errorOf(thrown)
      const message = `the run could not be followed to its end, and may have called tools. See /v1/runs/${this.#follower.runId}`
      return { text: '', end: { error: { status: NOT_RETRIED, code, message } } }
    }
  }

  async #read(): Promise<TurnProgress> {
    const progress = await this.#follower.next()
    if (!progress)
      return { text: '', end: { error: { status: NOT_RETRIED, code: 'cancelled', message: 'the caller has left' } } }
    const text = progress.events.map((event) => this.#take(event)).join('')
    const run = progress.settled
    if (!run) return { text }
    if (run.error) return { text, end: { error: fromFailedRun(run.id, run.error, this.#hasCalledTools) } }
    const usage = usageOf(run.usage)
    if (run.status !== 'waiting') return { text, end: { finishReason: this.#finishReason, usage } }
    return { text: text + this.#text.finish(waitingNotice(run)), end: { finishReason: 'stop', usage } }
  }

  /** Stops listening, and leaves the run as it is. */
  close(): Promise<void> {
    return this.#follower.close()
  }

  /** Cancels the run, unless its answer has ended. One that waits for approval stays open. */
  async abandon(): Promise<void> {
    const { isClosed, conversation, runId } = this.#follower
    if (!isClosed)
      await conversation.act(runId, { type: 'cancel' }, undefined, { waitMs: 0, omit: ['state', 'waiting'] })
  }

  #take(event: StreamEvent): string {
    if (event.type === 'tool.called') this.#hasCalledTools = true
    // What tools and the workflows behind them say is not part of the answer.
    if (event.path !== TURN_NODE) return ''
    if (event.type === 'node.delta' && this.#isLive) return this.#text.write(event.data.text, event.data.offset)
    if (event.type !== 'model.returned' || event.data.purpose !== 'reply') return ''
    this.#finishReason = own(FINISH_REASONS, event.data.finish ?? '') ?? 'stop'
    return this.#text.finish(event.data.text ?? '')
  }
}
