import type { TypedEvent, TypedReasoningEvent, TypedStoredEvent } from '../../client/index.ts'
import type { StepStatus } from '../graph/status.ts'
import { type Attempt, isActive, isOpen, parentOf, statusAfter, statusAt } from './attempt.ts'

type NodeEvent = Extract<TypedStoredEvent, { path: string }>
type LiveEvent = TypedEvent<'node.delta'> | TypedReasoningEvent

/** Where the run started, was retried or was moved to another version. */
export type Turn = TypedEvent<'run.started' | 'run.migrated'>

/** The path one level up, which need not be a node's. Empty at the top, and for a compensation, which runs apart. */
function above(path: string): string {
  if (path.endsWith('.compensate')) return ''
  return path.slice(0, /(\[\d+\]|\.fallback)$/.exec(path)?.index ?? Math.max(0, path.lastIndexOf('/')))
}

function setStatus(attempt: Attempt, status: StepStatus, { seq, at }: TypedStoredEvent) {
  const before = statusAt(attempt)
  // The pause before a retry is not part of the attempt.
  const atMs = before.status === 'retrying' ? before.atMs : Date.parse(at)
  attempt.statusChanges.push({ seq, atMs, status })
}

const hasNoOutput = (status: StepStatus) => isOpen(status) || status === 'failed' || status === 'cancelled'

/** A run's events, sorted into attempts as they arrive. It grows in place, so an event costs the same however many there are. */
export class RunLog {
  readonly events: TypedStoredEvent[] = []
  readonly attempts: Attempt[] = []
  readonly turns: Turn[] = []
  /** How many child runs it has started. */
  children = 0
  /** Its failure has set off compensations, so it cannot be retried. */
  isCompensated = false
  readonly #latest = new Map<string, Attempt>()
  #failedAtMs?: number

  get seq(): number {
    return this.events.at(-1)?.seq ?? 0
  }

  add(event: TypedEvent | TypedReasoningEvent): void {
    if (event.seq === undefined) this.#addText(event)
    else {
      this.events.push(event)
      if (event.path === undefined) this.#addToRun(event)
      else this.#addToAttempt(event)
    }
  }

  #addText(event: LiveEvent) {
    const attempt = this.#holderOf(event)
    const [texts, key] =
      event.type === 'node.delta'
        ? [attempt?.texts, event.path]
        : [attempt?.reasoning, `${event.path} ${event.attempt}`]
    texts?.set(key, (texts.get(key) ?? '').slice(0, event.data.offset) + event.data.text)
  }

  #addToRun(event: TypedStoredEvent) {
    if (event.type === 'run.started' || event.type === 'run.migrated') this.turns.push(event)
    if (event.type === 'run.compensating') this.isCompensated = true
    if (event.type === 'run.failed') this.#failedAtMs = Date.parse(event.at)
    if (event.type !== 'run.failed' && event.type !== 'run.cancelled') return
    for (const attempt of this.#latest.values())
      if (isOpen(statusAt(attempt).status))
        setStatus(attempt, attempt.path === event.data.error.node ? 'failed' : 'cancelled', event)
  }

  #addToAttempt(event: NodeEvent) {
    const attempt = this.#continued(event) ?? this.#begin(event.path, event)
    attempt.events.push(event)
    attempt.eventNumber = event.attempt
    if (event.type === 'request.opened') attempt.openRequests++
    if (event.type === 'request.closed') attempt.openRequests--
    if (event.type === 'child.started') {
      attempt.child = { id: event.data.id, workflow: event.data.workflow, seq: event.seq }
      this.children++
    }
    if (event.type.startsWith('node.')) attempt.texts.clear()
    const status = statusAfter(attempt, event)
    if (status) setStatus(attempt, status, event)
  }

  /** The latest attempt at an event's node. The path of a tool or a team's member goes on from that node's path. */
  #holderOf({ path, node }: NodeEvent | LiveEvent): Attempt | undefined {
    for (let at = path; at; at = above(at))
      if (this.#latest.has(at) && (at === node || at.endsWith(`/${node}`))) return this.#latest.get(at)
    return undefined
  }

  /** The attempt that an event belongs to, unless it begins one. */
  #continued(event: NodeEvent): Attempt | undefined {
    const known = event.type.startsWith('node.') ? this.#latest.get(event.path) : this.#holderOf(event)
    if (!known) return undefined
    const { status } = statusAt(known)
    // A node reads its memory before it starts.
    if (event.type === 'node.started')
      return isActive(status) && known.events.every(({ type }) => type.startsWith('memory.')) ? known : undefined
    if (isActive(status) || event.type === 'node.cancelled') return known
    const handlesFailure = status === 'failed' && event.attempt === known.eventNumber
    return handlesFailure && !event.type.startsWith('memory.') ? known : undefined
  }

  #parentFor(path: string, event: NodeEvent): Attempt | undefined {
    let at = above(path)
    while (at && !this.#latest.has(at)) at = above(at)
    const parent = this.#latest.get(at)
    // The attempt in which a node runs its fallback has no `node.started` of its own.
    const isNewAttempt = parent && path.endsWith('.fallback') && !isActive(statusAt(parent).status)
    return isNewAttempt ? this.#begin(at, event) : parent
  }

  #kindAfter(previous: Attempt | undefined, parent: Attempt | undefined, event: NodeEvent): Attempt['kind'] {
    if (!previous || parentOf(previous) !== parent) return 'visit'
    const { status, atMs } = statusAt(previous)
    if (!hasNoOutput(status)) return 'visit'
    if (atMs === this.#failedAtMs && event.attempt === previous.eventNumber) return 'resumption'
    return event.attempt > previous.eventNumber ? 'retry' : 'visit'
  }

  #begin(path: string, event: NodeEvent): Attempt {
    const parent = this.#parentFor(path, event)
    const previous = this.#latest.get(path)
    const kind = this.#kindAfter(previous, parent, event)
    const earlier = kind === 'visit' ? undefined : previous
    const { duration } = event.data
    const attempt: Attempt = {
      seq: event.seq,
      path,
      nodeId: path.replace(/\[\d+\]/g, '[]'),
      number: (earlier?.number ?? 0) + Number(kind !== 'resumption'),
      eventNumber: event.attempt,
      kind,
      parent,
      undoes: path.endsWith('.compensate') ? this.#latest.get(path.replace(/\.compensate$/, '')) : undefined,
      startMs: Date.parse(event.at) - (typeof duration === 'number' ? duration : 0),
      statusChanges: [],
      events: [],
      openRequests: 0,
      child: earlier?.child,
      texts: new Map(),
      reasoning: new Map(),
    }
    if (previous) previous.next = attempt
    if (previous && isOpen(statusAt(previous).status)) setStatus(previous, 'failed', event)
    this.#latest.set(path, attempt)
    this.attempts.push(attempt)
    return attempt
  }
}
