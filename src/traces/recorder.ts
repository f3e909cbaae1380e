import type { RunError } from '../base/failure.ts'
import { isObject, type Json } from '../base/json.ts'
import { bodyOf, sourceAt } from '../engine/context.ts'
import { type ModelReply, type ModelRequest, SERVICES, type ToolResult } from '../engine/dialogue.ts'
import { outputOf } from '../engine/inspect.ts'
import type { Changes, Machine } from '../engine/machine.ts'
import type { Stimulus } from '../engine/messages.ts'
import {
  type Agent,
  type Call,
  HEADER,
  hasEnded,
  type Outcome,
  ROOT,
  type RunRecord,
  type Task,
} from '../engine/records.ts'
import { definitionFault } from '../engine/unreadable.ts'
import { contentOf, cut, finishOf, promptOf, replyOf } from './content.ts'
import { roundOf } from './context.ts'
import type { EndedSpan, EndedSpans } from './ended-span.ts'

/** These have a span for as long as they exist, so the spans nest as the tasks do. A call has one each time it is sent. */
const hasSpan = ({ kind }: RunRecord) => kind === 'visit' || kind === 'agent' || kind === 'tool'

/** The prompts of the model calls in flight. The engine does not store them, so a restart loses these. */
type Prompts = Map<number, ReturnType<typeof promptOf>>
const promptsByRun = new WeakMap<Machine, Prompts>()

/**
 * Notes the spans that end in one commit. Make it before the machine advances, and call `finish` afterwards. Nothing is
 * kept for a span that is still open but the `spanStart` of its record.
 */
export class SpanRecorder {
  readonly #m: Machine
  readonly #hasContent: boolean
  readonly #spans: EndedSpan[] = []
  readonly #prompts: Prompts
  readonly #firstNewId: number
  readonly #hadEnded: boolean
  /** The spans under the root have then been ended already, though their tasks are kept for `/retry`. */
  readonly #wasStopped: boolean

  constructor(m: Machine, hasContent: boolean) {
    this.#m = m
    this.#hasContent = hasContent
    this.#prompts = promptsByRun.get(m) ?? new Map()
    promptsByRun.set(m, this.#prompts)
    this.#firstNewId = m.header.nextId
    this.#hadEnded = hasEnded(m.header.status)
    this.#wasStopped = m.header.ending !== undefined
    m.onRemove = (task, outcome) => {
      if (hasSpan(task) && this.#wasOpen(task)) this.#endTask(task, outcome)
    }
  }

  /** Call this before the changes are stored, since it adds to the records that are new. */
  finish(stimulus: Stimulus, { before, commands, events }: Changes): EndedSpans | undefined {
    const { header, records } = this.#m
    this.#m.onRemove = undefined
    for (const [id, old] of before) {
      const record = records.get(id)
      if (!old && record && hasSpan(record)) record.spanStart = stimulus.at
      const isSame = record?.kind === 'call' && old?.kind === 'call' && record.sent === old.sent
      if (old?.kind === 'call' && old.sent !== undefined && !isSame) this.#endCall(old, old.sent, stimulus, before)
    }
    for (const command of this.#hasContent ? commands : []) {
      if (command.type === 'call' && command.protocol === SERVICES.model)
        this.#prompts.set(command.call, promptOf(command.input as ModelRequest))
    }

    const isOver = hasEnded(header.status)
    if (this.#hadEnded && !isOver) header.spanStart = Math.max(stimulus.at, roundOf(header) + 1)
    if (!this.#hadEnded && (isOver || (header.ending && !this.#wasStopped))) this.#endHalted(events, isOver)
    if (!this.#hadEnded && isOver) this.#endRun()
    return this.#spans.length > 0 ? { round: roundOf(header), spans: this.#spans } : undefined
  }

  #isUnderRoot = (task: Task) => this.#m.lineage(task).at(-1)?.id === ROOT
  #wasOpen = (task: Task) => !this.#hadEnded && !(this.#wasStopped && this.#isUnderRoot(task))

  /** Compensations go on after the run has stopped, and are the only tasks that are not under the root. */
  #endHalted(events: Changes['events'], isOver: boolean) {
    const errors = new Map<string, RunError | undefined>()
    for (const { type, path, data } of events) {
      if (type === 'node.failed') errors.set(path, data.error)
      else if (type === 'node.cancelled') errors.delete(path)
    }
    for (const task of this.#m.records.values()) {
      if (task.kind === 'run' || !hasSpan(task) || !this.#wasOpen(task)) continue
      const error = task.kind !== 'visit' ? undefined : task.phase === 'failed' ? task.error : errors.get(task.path)
      if (isOver || this.#isUnderRoot(task)) this.#endTask(task, error && { error })
    }
  }

  #endRun() {
    const { identity, version, createdAt, spanStart, status, error, input } = this.#m.header
    const outcome =
      status === 'completed' ? { output: this.#hasContent ? outputOf(this.#m) : null } : error && { error }
    this.#spans.push({
      id: HEADER,
      parent: HEADER,
      kind: 'run',
      name: identity.workflow,
      version,
      start: spanStart ?? createdAt,
      ...this.#ending(input, status === 'cancelled' ? undefined : outcome),
    })
  }

  #endTask(task: Task, outcome: Outcome | undefined) {
    const m = this.#m
    const { header } = m
    // A task from an earlier round, or from the run that was forked, begins with this run's span.
    const begun = task.spanStart ?? (task.id >= this.#firstNewId ? m.now : 0)
    const start = Math.max(begun, header.spanStart ?? header.createdAt)
    const { node, path } = sourceAt(m, task)
    const place = { id: task.id, parent: parentOf(task, (id) => m.task(id)), start, path }
    if (task.kind === 'visit') {
      if (!outcome && task.phase === 'ready' && task.startedAt === undefined && !task.recalled && !task.error) return
      const attempts = task.attempt > 1 ? task.attempt : undefined
      const handled = outcome && 'output' in outcome ? outcome.handled?.code : undefined
      this.#spans.push({ ...place, kind: 'node', name: node, attempts, handled, ...this.#ending(task.input, outcome) })
    } else if (task.kind === 'tool') {
      const ending = this.#ending(task.input, outcome && toolOutcome(outcome))
      this.#spans.push({ ...place, kind: 'tool', name: task.call.name, toolCallId: task.call.id, ...ending })
    } else if (task.kind === 'agent')
      this.#spans.push({
        ...place,
        kind: 'agent',
        name: agentName(m, task) ?? node,
        ...this.#ending(undefined, outcome),
      })
  }

  /** `call` is the record as it was while in flight. */
  #endCall(call: Call, sent: number, stimulus: Stimulus, before: Changes['before']) {
    const result = stimulus.type === 'result' && stimulus.call === call.id ? stimulus.result : undefined
    const isLate = call.dueAt !== undefined && call.dueAt <= stimulus.at
    const cutOff = stimulus.type === 'recover' ? 'interrupted' : isLate ? 'timeout' : undefined
    const isChat = call.protocol === SERVICES.model
    const reply = isChat && result && 'output' in result ? (result.output as ModelReply) : undefined
    const outcome = result ?? (cutOff && { error: { code: cutOff } })
    this.#spans.push({
      id: sent,
      parent: parentOf(call, (id) => before.get(id) ?? this.#m.task(id)),
      kind: 'call',
      name: call.protocol,
      start: call.sentAt ?? stimulus.at,
      model: call.models?.[0],
      purpose: call.purpose,
      tokens: result?.spend?.tokens,
      firstTokenMs: result?.spend?.firstTokenMs,
      finish: reply && finishOf(reply),
      ...this.#ending(isChat ? undefined : call.input, reply ? { output: null } : outcome),
      ...(this.#hasContent && isChat && { ...this.#prompts.get(call.id), output: reply && replyOf(reply) }),
    })
    this.#prompts.delete(call.id)
  }

  /** Without an outcome, the work was cancelled. */
  #ending(input: Json | undefined, outcome: Ending | undefined): Partial<EndedSpan> {
    const error = outcome && 'error' in outcome ? outcome.error : undefined
    const status = isObject(error?.details) ? error.details.status : undefined
    const output = outcome && 'output' in outcome ? outcome.output : undefined
    return {
      error: error?.code,
      status: error?.code === 'http_error' && typeof status === 'number' ? status : undefined,
      isCancelled: !outcome || undefined,
      ...(this.#hasContent && {
        input: contentOf(input),
        output: contentOf(output),
        message: error?.message && cut(error.message),
      }),
    }
  }
}

type Ending = { output: Json } | { error: Pick<RunError, 'code'> & Partial<RunError> }

/** The number of the nearest span above a task. */
function parentOf(task: Task, find: (id: number) => RunRecord | undefined): number {
  let above = find(task.parent)
  while (above && above.kind !== 'run' && !hasSpan(above)) above = find(above.parent)
  return above?.id ?? HEADER
}

const agentName = (m: Machine, agent: Agent) =>
  agent.member ?? (definitionFault(m) ? undefined : bodyOf(m, agent, 'agent').assignment.role)

/** A tool's task succeeds even if the tool fails, since the error is its result for the model. */
function toolOutcome(outcome: Outcome): Ending {
  if ('error' in outcome) return outcome
  const { is_error, result } = outcome.output as ToolResult
  return is_error ? (result as Ending) : { output: result }
}
