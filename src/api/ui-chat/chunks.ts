import type { UIMessageChunk } from 'ai'
import { TURN_NODE } from '../../catalog/resolve.ts'
import { CUT_OFF } from '../../engine/dialogue.ts'
import type { StreamEvent } from '../../engine/events.ts'
import type { PartialRunView } from '../../engine/inspect.ts'
import { askedOf, outcomeOf } from './parts.ts'

type Kind = 'text' | 'reasoning'
/** A reply that is being streamed. `part` is the one that has been started and not yet ended. */
type Reply = Record<Kind, string> & { attempt?: number; part?: { kind: Kind; id: string } }

/** Turns a turn's events, from its first, into the AI SDK's UI message stream. Each reply of the model is a step. */
export class Chunks {
  #chunks: UIMessageChunk[] = []
  #reply: Reply | undefined
  #parts = 0
  /** A message may answer the question of a run that is no turn, and then there is nothing to show. */
  #isTurn = false
  #hasStep = false
  #finishReason: 'stop' | 'length' | 'content-filter' = 'stop'
  readonly #openCalls = new Set<string>()
  /** A page that sends decisions already has the answer up to the requests for them. */
  readonly #known: Set<string>

  constructor(decided: string[]) {
    this.#known = new Set(decided)
  }

  of(event: StreamEvent): UIMessageChunk[] {
    const isKnown = this.#known.size > 0
    const isStart = event.type === 'run.started' && event.data.workflow === 'chat' && !event.data.resumed
    this.#isTurn ||= isStart
    if (!this.#isTurn) return []
    if (isStart) this.#add({ type: 'start', messageId: event.run_id, messageMetadata: { status: 'running' } })
    else if (event.type === 'request.opened') this.#ask(event.data)
    else if (event.path === TURN_NODE) this.#take(event)
    const chunks = this.#chunks.splice(0)
    if (!isKnown) return chunks
    return this.#known.size > 0 ? [] : [{ type: 'message-metadata', messageMetadata: { status: 'running' } }]
  }

  /** For a run that has ended, or is in a long wait. */
  last({ status, error }: PartialRunView): UIMessageChunk[] {
    if (!this.#isTurn) return [{ type: 'finish' }]
    this.#endPart()
    if (error && this.#known.size === 0)
      for (const toolCallId of this.#openCalls)
        this.#add({ type: 'tool-output-error', toolCallId, errorText: 'The turn ended before this call returned.' })
    if (this.#hasStep) this.#add({ type: 'finish-step' })
    this.#add({ type: 'message-metadata', messageMetadata: { status } })
    if (status === 'failed') this.#add({ type: 'error', errorText: error?.message ?? '' })
    else if (status === 'cancelled') this.#add({ type: 'abort' })
    else this.#add({ type: 'finish', finishReason: status === 'waiting' ? 'tool-calls' : this.#finishReason })
    return this.#chunks.splice(0)
  }

  #add(chunk: UIMessageChunk) {
    this.#chunks.push(chunk)
  }

  #ask(request: Parameters<typeof askedOf>[0]) {
    this.#known.delete(request.id)
    const asked = askedOf(request)
    if (asked && 'toolCallId' in asked) this.#add({ type: 'tool-approval-request', approvalId: request.id, ...asked })
    else if (asked) {
      const { id } = request
      this.#chunks.push(
        { type: 'text-start', id },
        { type: 'text-delta', id, delta: asked.text },
        { type: 'text-end', id },
      )
    }
  }

  #take({ type, data, attempt }: StreamEvent) {
    if (type === 'node.delta' || type === 'node.reasoning')
      this.#write(attempt, type === 'node.delta' ? 'text' : 'reasoning', data.text, data.offset)
    else if (type === 'model.returned' && data.purpose === 'reply') {
      const text = data.text ?? ''
      if (this.#reply && !text.startsWith(this.#reply.text)) this.#startReply(attempt)
      this.#write(attempt, 'text', text, 0)
      this.#endPart()
      this.#reply = undefined
      this.#finishReason = CUT_OFF.has(data.finish ?? '') ? (data.finish as 'length' | 'content-filter') : 'stop'
    } else if (type === 'tool.called') {
      const { id: toolCallId, name: toolName, input } = data
      this.#openCalls.add(toolCallId)
      this.#add({ type: 'tool-input-available', toolCallId, toolName, input, providerExecuted: true })
    } else if (type === 'tool.returned') {
      const { state, ...outcome } = outcomeOf(data.result, !data.ok)
      this.#openCalls.delete(data.id)
      this.#add({ type: `tool-${state}`, toolCallId: data.id, ...outcome } as UIMessageChunk)
    }
  }

  /** If a reply was under way, its attempt has failed, and what it showed is taken back. */
  #startReply(attempt: number | undefined): Reply {
    if (this.#reply) this.#add({ type: 'reset-step' })
    else {
      if (this.#hasStep) this.#add({ type: 'finish-step' })
      this.#add({ type: 'start-step' })
    }
    this.#hasStep = true
    this.#reply = { attempt, text: '', reasoning: '' }
    return this.#reply
  }

  /** After a reconnection, an attempt's text comes again from its start. */
  #write(attempt: number | undefined, kind: Kind, text: string, offset: number) {
    const reply = this.#reply && this.#reply.attempt === attempt ? this.#reply : this.#startReply(attempt)
    const delta = text.slice(Math.max(0, reply[kind].length - offset))
    if (!delta) return
    if (reply.part?.kind !== kind) {
      this.#endPart()
      reply.part = { kind, id: String(++this.#parts) }
      this.#add({ type: `${kind}-start`, id: reply.part.id })
    }
    reply[kind] += delta
    this.#add({ type: `${kind}-delta`, id: reply.part.id, delta })
  }

  #endPart() {
    const reply = this.#reply
    if (reply?.part) this.#add({ type: `${reply.part.kind}-end`, id: reply.part.id })
    if (reply) reply.part = undefined
  }
}
