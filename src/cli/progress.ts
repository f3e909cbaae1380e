import type { RunError } from '../base/failure.ts'
import { toText } from '../base/json.ts'
import type { TypedEvent, TypedStoredEvent } from '../client/index.ts'
import { type Color, notes, oneLine } from './terminal.ts'

const reason = ({ code, message }: RunError) => `${code}: ${message}`

function describe({ type, path, data }: TypedStoredEvent): [string, Color] | undefined {
  switch (type) {
    case 'node.started':
      return [`· ${path}`, 'dim']
    case 'node.completed':
      return [`✓ ${path} (${data.duration} ms)`, 'green']
    case 'node.failed':
      return [`✗ ${path} ${reason(data.error)}`, 'red']
    case 'node.retrying':
      return [`↻ ${path} again in ${data.delay} ms, after ${reason(data.error)}`, 'yellow']
    case 'node.cancelled':
      return [`- ${path} cancelled`, 'dim']
    case 'tool.called':
      return [`→ ${data.name} ${toText(data.input ?? '')}`, 'dim']
    case 'child.started':
      return [`↳ ${path} runs ${data.workflow} as ${data.id}`, 'dim']
    case 'run.migrated':
      return [`⇒ goes on under version ${data.version}`, 'yellow']
    case 'run.compensating':
      return [`↩ compensating, after ${reason(data.error)}`, 'yellow']
    case 'request.opened':
      if (data.kind === 'signal') return [`… ${path} waits for the signal ${data.signals?.join(' or ')}`, 'yellow']
      return data.kind === 'timer' ? [`… ${path} waits until ${data.deadline}`, 'yellow'] : undefined
    default:
      return undefined
  }
}

/**
 * Shows a run's steps and streamed text as they happen. For `speaker`, the path of a chat's turn, it shows only the
 * text.
 */
export class Progress {
  readonly #speaker: string | undefined
  readonly #texts = new Map<string, string>()
  #open: string | undefined
  /** The speaker's latest reply, as far as it has been shown. */
  spoken = ''

  constructor(speaker?: string) {
    this.#speaker = speaker
  }

  show(event: TypedEvent): void {
    if (event.type === 'node.delta') return this.#stream(event)
    const isTurn = event.path === this.#speaker && /^node\.(started|completed|failed)$/.test(event.type)
    const line = isTurn ? undefined : describe(event)
    if (!line) return
    this.endLine()
    notes.line(oneLine(line[0], 200), line[1])
  }

  endLine(): void {
    if (this.#open !== undefined) notes.line('')
    this.#open = undefined
  }

  #stream({ path, attempt, data }: TypedEvent<'node.delta'>) {
    const key = `${path} ${attempt}`
    const shown = this.#texts.get(key) ?? ''
    // After a reconnect, the text comes again from its start.
    const fresh = data.text.slice(Math.max(0, shown.length - data.offset))
    if (fresh === '') return
    if (this.#open !== key) this.endLine()
    this.#open = key
    this.#texts.set(key, shown + fresh)
    if (path === this.#speaker) this.spoken = shown + fresh
    notes.write(fresh, path === this.#speaker ? undefined : 'dim')
  }
}
