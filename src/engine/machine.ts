import { Failure, type RunError } from '../base/failure.ts'
import { formatPath, type Path } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { Meter } from '../graph/expression/values.ts'
import type { Plan } from '../graph/plan.ts'
import type { Scope, Template } from '../graph/template.ts'
import { EMPTY_ENVIRONMENT, type RunEnvironment } from './dialogue.ts'
import type { EventData, EventType, NodeEventData, RunEvent, RunEventData } from './events.ts'
import type { Command, Source } from './messages.ts'
import {
  HEADER,
  type Header,
  type Outcome,
  type Records,
  ROOT,
  type RunRecord,
  type Task,
  type TaskOf,
  type View,
  type Wait,
} from './records.ts'
import { SlotQueue } from './slot-queue.ts'

/** How one kind of task reacts. Any of these may throw a `Failure`. */
export interface Behaviour<T extends Task> {
  /** Does the task's next piece of work, going by its record. It may be called when there is nothing to do. */
  step?(m: Machine, task: T): void
  onChild?(m: Machine, task: T, child: Task, outcome: Outcome): void
  onTimer?(m: Machine, task: T): void
  /** Handles a `Failure` that one of the methods above threw. Without this method, the task fails. */
  onError?(m: Machine, task: T, error: RunError): void
  /** Builds the input of a child call, for inputs that are computed at each send instead of being stored. */
  inputOf?(m: Machine, task: T, call: TaskOf<'call'>): Json
  /** Whether this task would handle the error if a descendant failed with it. */
  catches?(m: Machine, task: T, error: RunError, culprit: Task): boolean
  /**
   * Aborts the task's calls and closes its requests, when it is cancelled or the run stops. `cause` is the error, if
   * this task or a descendant is the one that failed.
   */
  halt?(m: Machine, task: T, cause?: RunError): void
  /** Undoes `halt`, when a failed run is retried or a run is forked. */
  resume?(m: Machine, task: T): void
  /** Gives up what `halt` left going for a retry, when the run has stopped for good. */
  abandon?(m: Machine, task: T): void
}

export type Behaviours = { [Kind in Task['kind']]: Behaviour<TaskOf<Kind>> }

type Draft<T> = T extends Task ? Omit<T, 'id'> : never

/** What has happened since the last `flush`. `before` has each touched record as it was, or undefined for a new one. */
export interface Changes {
  before: Map<number, RunRecord | undefined>
  events: RunEvent[]
  commands: Command[]
}

const NO_TASKS: ReadonlySet<never> = new Set()
const METER_UNITS_PER_WORK = 200

/**
 * One run in memory: a tree of tasks over its records, and the indexes that can be rebuilt from them. It changes the
 * records in place, and reads only them, the plan, the stimulus and `environment`.
 */
export class Machine {
  readonly plan: Plan
  readonly records: Records
  readonly header: Header
  readonly agenda: Set<number>
  readonly timers = new Set<Task>()
  /** The tasks that wait for a slot, by the protocol that they will call. */
  readonly blocked = new Map<string, SlotQueue>()
  /** The open waits, by the number of their request and in that order. */
  readonly requests = new Map<number, Wait>()
  readonly inFlight = new Set<TaskOf<'call'>>()
  /** The calls that wait for their turn under a `rate_limit`. */
  readonly awaitingTurn = new Set<TaskOf<'call'>>()
  /** A cache of the view of each graph and branch, computed from its log of writes on demand. */
  readonly views = new WeakMap<Task, View>()
  /** Outcomes on their way to a parent. Always empty between two turns. */
  readonly finished: { task: Task; outcome: Outcome }[] = []
  environment: RunEnvironment = EMPTY_ENVIRONMENT
  /** Told of each task just before it goes. One that was cancelled has no outcome. */
  onRemove?: (task: Task, outcome?: Outcome) => void
  now = 0
  /** A rough measure of the time spent since the last `flush`: one unit is a trivial turn. */
  work = 0
  /** The calls sent since the last `flush`. */
  callsSent = 0

  readonly #behaviours: Behaviours
  readonly #children = new Map<number, Set<Task>>()
  readonly #kinds = new Map<string, Set<Task>>()
  readonly #undosWithin = new Map<number, Set<Task>>()
  #changes: Changes
  #uncommitted = new WeakSet<unknown[]>()

  constructor(plan: Plan, records: Records, behaviours: Behaviours) {
    this.plan = plan
    this.records = records
    this.#behaviours = behaviours
    this.header = records.get(HEADER) as Header
    this.agenda = new Set(this.header.agenda)
    for (const record of [...records.values()].sort((a, b) => a.id - b.id))
      if (record.kind !== 'run') this.#index(record)
    this.requests = new Map([...this.requests].sort(([a], [b]) => a - b))
    this.#changes = this.#noChanges()
  }

  behaviour(task: Task): Behaviour<Task> {
    return this.#behaviours[task.kind]
  }

  task(id: number): Task | undefined {
    return id === HEADER ? undefined : (this.records.get(id) as Task | undefined)
  }

  /** Looks up a task that must exist and be of this kind. Throws otherwise. */
  get<Kind extends Task['kind']>(id: number, kind: Kind): TaskOf<Kind> {
    const task = this.records.get(id)
    if (task?.kind !== kind) throw new Error(`record ${id} is no ${kind}`)
    return task as TaskOf<Kind>
  }

  /** A task's children, in order of creation. `all` has the same order. */
  children<T extends Task = Task>(task: Task): ReadonlySet<T> {
    return (this.#children.get(task.id) ?? NO_TASKS) as ReadonlySet<T>
  }

  all<Kind extends Task['kind']>(kind: Kind): ReadonlySet<TaskOf<Kind>> {
    return (this.#kinds.get(kind) ?? NO_TASKS) as ReadonlySet<TaskOf<Kind>>
  }

  /** The owed compensations of the nodes that ran inside a race or a tool call, oldest first. */
  undosWithin(task: Task): ReadonlySet<TaskOf<'undo'>> {
    return (this.#undosWithin.get(task.id) ?? NO_TASKS) as ReadonlySet<TaskOf<'undo'>>
  }

  /** The task, then its parent, and so on. */
  lineage(task: Task): Task[] {
    const line: Task[] = []
    for (let at: Task | undefined = task; at; at = this.task(at.parent)) line.push(at)
    return line
  }

  /** The graphs of the called workflows that the task is in, outermost first. */
  calledWorkflows(task: Task): TaskOf<'graph'>[] {
    const graphs = this.lineage(task).filter((above) => above.kind === 'graph')
    return graphs.filter(({ own, id }) => own && id !== ROOT).reverse()
  }

  /** The task and all below it, children first. */
  subtree(task: Task): Task[] {
    return [...[...this.children(task)].flatMap((child) => this.subtree(child)), task]
  }

  newId(): number {
    return this.header.nextId++
  }

  add<T extends Draft<Task>>(draft: T, id = this.newId()): TaskOf<T['kind']> {
    const task = Object.assign(draft, { id }) as unknown as TaskOf<T['kind']>
    this.#changes.before.set(id, undefined)
    this.records.set(id, task)
    this.#index(task)
    return task
  }

  spawn<T extends Draft<Task>>(draft: T, id?: number): TaskOf<T['kind']> {
    const task = this.add(draft, id)
    this.wake(task)
    return task
  }

  update<T extends Task>(task: T, fields: Partial<T>): void {
    this.#touch(task)
    const isIndexed = 'dueAt' in fields || 'blocked' in fields || 'sent' in fields || 'turn' in fields
    if ('request' in fields) this.#indexRequest(task, 'delete')
    if (isIndexed) this.#indexWaits(task, 'delete')
    Object.assign(task, fields)
    if (isIndexed) this.#indexWaits(task, 'add')
    if ('request' in fields) this.#indexRequest(task, 'add')
  }

  /** Appends to a list that belongs to one record. The list is copied once in each commit, not on each step. */
  extended<T>(list: T[], items: T[]): T[] {
    const own = this.#uncommitted.has(list) ? list : [...list]
    this.#uncommitted.add(own)
    for (const item of items) own.push(item)
    return own
  }

  wake(task: Task): void {
    this.agenda.add(task.id)
  }

  /**
   * Ends a task. Its parent gets the outcome before any other task runs, so the winner of a race cancels the losers
   * before they can take another step.
   */
  finish(task: Task, outcome: Outcome): void {
    this.cancelChildren(task)
    this.remove(task, outcome)
    this.finished.push({ task, outcome })
  }

  cancel(task: Task): void {
    const tasks = this.subtree(task)
    for (const member of tasks) this.behaviour(member).halt?.(this, member)
    for (const member of tasks) this.remove(member)
  }

  cancelChildren(task: Task): void {
    for (const child of this.children(task)) this.cancel(child)
  }

  remove(task: Task, outcome?: Outcome): void {
    this.onRemove?.(task, outcome)
    this.#touch(task)
    // A task that came and went between two commits leaves no trace in the journal.
    if (this.#changes.before.get(task.id) === undefined) this.#changes.before.delete(task.id)
    this.records.delete(task.id)
    this.agenda.delete(task.id)
    this.#children.get(task.parent)?.delete(task)
    this.#children.delete(task.id)
    this.#undosWithin.delete(task.id)
    for (const id of enclosingIds(task)) this.#undosWithin.get(id)?.delete(task)
    this.#kinds.get(task.kind)?.delete(task)
    this.#indexWaits(task, 'delete')
    this.#indexRequest(task, 'delete')
  }

  evaluate(template: Template, scope: Scope): Json {
    return this.metered((meter) => template(scope, meter))
  }

  /** Runs `act` with a new meter, and counts what it spends as the machine's work. */
  metered<T>(act: (meter: Meter) => T): T {
    const meter = new Meter()
    try {
      return act(meter)
    } finally {
      this.work += meter.spent / METER_UNITS_PER_WORK
    }
  }

  test(template: Template, scope: Scope, place: Path): boolean {
    const value = this.evaluate(template, scope)
    if (typeof value === 'boolean') return value
    throw new Failure(
      'expression_error',
      `${formatPath(place)}: a condition must give true or false. Compare the value with something`,
    )
  }

  emit<Type extends keyof NodeEventData>(type: Type, data: NodeEventData[Type], source: Source): void
  emit<Type extends keyof RunEventData>(type: Type, data: RunEventData[Type]): void
  emit(type: EventType, data: EventData[EventType], source?: Source): void {
    this.header.seq++
    this.#changes.events.push({ type, at: this.now, ...source, data } as RunEvent)
  }

  command(command: Command): void {
    this.#changes.commands.push(command)
    if (command.type === 'call') this.callsSent++
  }

  /** Takes back a call that this commit would have sent. Returns false if an earlier commit sent it. */
  revokeCall(id: number): boolean {
    const { commands } = this.#changes
    const index = commands.findIndex((command) => command.type === 'call' && command.call === id)
    if (index >= 0) commands.splice(index, 1)
    return index >= 0
  }

  get hasNewEvents(): boolean {
    return this.#changes.events.length > 0
  }

  /** The earliest time at which the run needs waking. */
  get dueAt(): number | undefined {
    let earliest = this.header.dueAt
    for (const { dueAt } of this.timers)
      if (dueAt !== undefined && (earliest === undefined || dueAt < earliest)) earliest = dueAt
    return earliest
  }

  flush(): Changes {
    this.header.agenda = [...this.agenda]
    const changes = this.#changes
    this.#changes = this.#noChanges()
    this.work = 0
    this.callsSent = 0
    this.#uncommitted = new WeakSet()
    return changes
  }

  // The header and its usage are mutated directly, not through `update`, so they are copied up front.
  #noChanges(): Changes {
    const before = { ...this.header, usage: { ...this.header.usage } }
    return { before: new Map([[HEADER, before]]), events: [], commands: [] }
  }

  #touch(task: Task) {
    if (!this.#changes.before.has(task.id)) this.#changes.before.set(task.id, { ...task })
  }

  #index(task: Task) {
    setFor(this.#children, task.parent).add(task)
    setFor(this.#kinds, task.kind).add(task)
    for (const id of enclosingIds(task)) setFor(this.#undosWithin, id).add(task)
    this.#indexWaits(task, 'add')
    this.#indexRequest(task, 'add')
  }

  #indexRequest(task: Task, change: 'add' | 'delete') {
    if (!('request' in task) || task.request === undefined) return
    if (change === 'add') this.requests.set(task.request, task)
    else this.requests.delete(task.request)
  }

  #indexWaits(task: Task, change: 'add' | 'delete') {
    if (task.dueAt !== undefined) this.timers[change](task)
    if (task.kind === 'call' && task.sent !== undefined) this.inFlight[change](task)
    if (task.kind === 'call' && task.turn) this.awaitingTurn[change](task)
    if (!task.blocked) return
    const { protocol } = task.blocked
    const queue = this.blocked.get(protocol) ?? new SlotQueue()
    if (change === 'add') queue.add(task, this.calledWorkflows(task))
    else queue.delete(task)
    if (queue.isEmpty) this.blocked.delete(protocol)
    else this.blocked.set(protocol, queue)
  }
}

const enclosingIds = (task: Task) =>
  task.kind === 'undo' ? task.within.map((entry) => Number.parseInt(entry, 10)) : []

function setFor<Key>(sets: Map<Key, Set<Task>>, key: Key): Set<Task> {
  let set = sets.get(key)
  if (!set) {
    set = new Set()
    sets.set(key, set)
  }
  return set
}
