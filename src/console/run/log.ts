import type { EventType, TypedEvent, TypedStoredEvent } from '../../client/index.ts'

type Status = 'running' | 'waiting' | 'retrying' | 'completed' | 'failed' | 'cancelled'

/** One attempt at a node. A retry, or another round of a loop, is a new one. */
export interface Attempt {
  /** The `seq` of its first event. */
  seq: number
  path: string
  /** The node's id in the drawing. */
  nodeId: string
  number: number
  startMs: number
  statusChanges: { seq: number; atMs: number; status: Status }[]
  events: TypedStoredEvent[]
  /** Partial output by path, since a team's members each have their own. */
  texts: Map<string, string>
}

const STATUS_AFTER: Partial<Record<EventType, Status>> = {
  'node.completed': 'completed',
  'node.failed': 'failed',
  'node.cancelled': 'cancelled',
  'node.retrying': 'retrying',
  'request.opened': 'waiting',
  'request.closed': 'running',
}

export const isOpen = (status: string) => status === 'running' || status === 'waiting' || status === 'retrying'

export const statusAt = (
  { statusChanges, seq: first, startMs }: Attempt,
  seq: number,
): Attempt['statusChanges'][number] =>
  statusChanges.findLast((change) => change.seq <= seq) ?? { seq: first, atMs: startMs, status: 'running' }

/** A run's events, sorted into attempts as they arrive. It grows in place, so an event costs the same however many there are. */
export class RunLog {
  readonly events: TypedStoredEvent[] = []
  readonly attempts: Attempt[] = []
  readonly #latest = new Map<string, Attempt>()

  get seq(): number {
    return this.events.at(-1)?.seq ?? 0
  }

  add(event: TypedEvent): void {
    if (event.type === 'node.delta') {
      const { path, data } = event
      const texts = this.#attemptOf(event)?.texts
      texts?.set(path, (texts.get(path) ?? '').slice(0, data.offset) + data.text)
      return
    }
    this.events.push(event)
    const attempt = this.#attemptOf(event)
    if (!attempt) return
    attempt.events.push(event)
    const status = STATUS_AFTER[event.type]
    if (!status) return
    attempt.statusChanges.push({ seq: event.seq, atMs: Date.parse(event.at), status })
    if (event.type.startsWith('node.')) attempt.texts.clear()
  }

  #attemptOf(event: TypedEvent): Attempt | undefined {
    if (event.path === undefined) return undefined
    if (event.type === 'node.started') return this.#begin(event.path, event)
    // The path of a tool or a team's member extends its node's path, so look upwards for the node's attempt.
    const isNodeEvent = event.seq !== undefined && event.type.startsWith('node.')
    let { path } = event
    while (!isNodeEvent && !this.#latest.has(path) && path.includes('/')) path = path.slice(0, path.lastIndexOf('/'))
    const known = this.#latest.get(path)
    // An attempt made by a fallback, or after a crash, has no `node.started`.
    if (!known) return this.#begin(event.path, event)
    return known.number < (event.attempt ?? 1) ? this.#begin(path, event) : known
  }

  #begin(path: string, event: TypedEvent): Attempt {
    const [seq, startMs] = [event.seq ?? this.seq, Date.parse(event.at)]
    const previous = this.#latest.get(path)
    if (previous && isOpen(statusAt(previous, seq).status))
      previous.statusChanges.push({ seq, atMs: previous.statusChanges.at(-1)?.atMs ?? startMs, status: 'failed' })
    const nodeId = path.replace(/\[\d+\]/g, '[]')
    const attempt = {
      seq,
      path,
      nodeId,
      number: event.attempt ?? 1,
      startMs,
      statusChanges: [],
      events: [],
      texts: new Map(),
    }
    this.#latest.set(path, attempt)
    this.attempts.push(attempt)
    return attempt
  }
}
