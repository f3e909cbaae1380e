import type {
  LanguageModelV4StreamPart,
  LanguageModelV4ToolCall,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider'
import { type Json, type JsonObject, mergeJson } from '../base/json.ts'
import { copyAsJson, parseJson } from '../base/json-text.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize, tooLarge } from '../base/size.ts'
import type { ModelReply, ReasoningPart, TextPart, ToolCall } from '../engine/dialogue.ts'
import { type Piece, ThinkTags } from './think-tags.ts'

type Block = TextPart | ReasoningPart

function toolCallOf({
  toolCallId: id,
  toolName: name,
  input: text,
  providerMetadata,
}: LanguageModelV4ToolCall): ToolCall {
  const call = {
    type: 'tool_call' as const,
    id,
    name,
    ...(providerMetadata && { metadata: copyAsJson<JsonObject>(providerMetadata) }),
  }
  try {
    const input: Json = parseJson(text.trim() || '{}')
    checkSize([[[input]]], 'the arguments')
    return { ...call, input }
  } catch {
    return { ...call, input: text, malformed: true }
  }
}

/** Builds a reply's parts from a provider's stream, and passes text and reasoning on as they come. */
export class ReplyReader {
  /** Empty until the provider has said why the answer ended. */
  finish = ''
  usage: LanguageModelV4Usage | undefined
  /** The options that the provider's library left out of the request. */
  readonly ignored: string[] = []
  /** The characters written so far, and when the first came. */
  written = 0
  firstTokenAt: number | undefined
  /** The first error inside the stream. Reading goes on after it, since the usage may still come. */
  broken: { error: unknown } | undefined

  readonly #parts: ModelReply['parts'] = []
  /** By their type and the provider's id. A provider may use an id again once its block has ended. */
  readonly #open = new Map<string, Block>()
  readonly #thinkTags = new ThinkTags()
  readonly #onPiece: (piece: Piece) => void
  /** The reasoning that was found in the text, and the latest block of text. */
  #tagged: ReasoningPart | undefined
  #text: Block | undefined

  constructor(onPiece: (piece: Piece) => void) {
    this.#onPiece = onPiece
  }

  read(part: LanguageModelV4StreamPart): void {
    if ('delta' in part && part.delta && !this.broken) this.#count(part.delta)
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        if (!this.broken) this.#readBlock(part)
        return
      case 'tool-call':
        // A call that the provider ran itself needs no result from Rondo.
        if (!part.providerExecuted) this.#parts.push(toolCallOf(part))
        return
      case 'stream-start':
        for (const warning of part.warnings) if (warning.type === 'unsupported') this.ignored.push(warning.feature)
        return
      case 'error':
        this.broken ??= part
        return
      case 'finish': {
        const { raw, unified } = part.finishReason
        this.usage = part.usage
        this.finish = raw === undefined && unified === 'other' ? '' : unified
      }
    }
  }

  /** Call this once the stream has ended. Reasoning with no text is kept if it has metadata, such as a signature. */
  end(): ModelReply['parts'] {
    if (this.#text) this.#add(this.#text, this.#thinkTags.flush())
    return this.#parts.filter(
      (part) => part.type === 'tool_call' || part.text !== '' || (part.type === 'reasoning' && part.metadata),
    )
  }

  #count(delta: string) {
    this.firstTokenAt ??= Date.now()
    this.written += delta.length
    if (this.written > LIMITS.outputBytes) throw tooLarge("the model's answer", LIMITS.outputBytes)
  }

  #readBlock(event: { type: string; id: string; delta?: string; providerMetadata?: SharedV4ProviderMetadata }) {
    const type = event.type.startsWith('text') ? 'text' : 'reasoning'
    const key = `${type} ${event.id}`
    const block: Block = this.#open.get(key) ?? { type, text: '' }
    if (!this.#open.has(key)) this.#parts.push(block)
    if (event.type.endsWith('-end')) this.#open.delete(key)
    else this.#open.set(key, block)
    if (event.providerMetadata) block.metadata = mergeJson(block.metadata ?? {}, copyAsJson(event.providerMetadata))
    if (!event.delta) return
    if (type === 'reasoning') return this.#add(block, { type, text: event.delta })
    this.#text = block
    for (const piece of this.#thinkTags.write(event.delta)) this.#add(block, piece)
  }

  #add(block: Block, piece: Piece) {
    if (!piece.text) return
    if (piece.type === block.type) block.text += piece.text
    else if (this.#tagged) this.#tagged.text += piece.text
    else {
      this.#tagged = { type: 'reasoning', text: piece.text }
      this.#parts.splice(this.#parts.indexOf(block), 0, this.#tagged)
    }
    this.#onPiece(piece)
  }
}
