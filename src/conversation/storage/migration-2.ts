import { fnv1a } from '../../base/fnv.ts'
import { Report } from '../../base/issue.ts'
import { canonical, type Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { buildWorkflow } from '../../graph/build/workflow.ts'
import { isIdempotent } from '../../graph/manifest.ts'
import type { Graph, Plan, Workflow } from '../../graph/plan.ts'
import { upgradeMessage, upgradeMessagesIn, upgradeOutput } from './migration-2-messages.ts'
import type { Reads } from './schema.ts'
import type { StoredRecord } from './stored-names.ts'

// From format 1 to 2. This spells out its own keys and shapes, so that later changes elsewhere cannot alter it.

type Records = Map<number, StoredRecord>
type Origin = { workflow: string } | { definition: Json }

const entries = <T>(kv: SyncKvStorage, prefix: string) =>
  [...kv.list<T>({ prefix })].map(([key, value]) => ({ key, name: key.slice(prefix.length), value }))

/** Updates of the tenant's list and callbacks had queues of their own, and now share the outbox. */
function moveToOutbox(kv: SyncKvStorage) {
  const { unlisted = [], hasCallbacks, ...meta } = kv.get<{ unlisted: number[]; hasCallbacks?: boolean }>('meta') ?? {}
  // The tenant may not know of these runs yet, and so would not ask for what their summaries lack.
  const messages = unlisted.flatMap((number) => [{ relisted: number }, number])
  kv.put('meta', {
    ...meta,
    ...(unlisted.length > 0 && { listQueue: { messages, failures: 0, dueAt: 0 } }),
    ...(hasCallbacks && { hasOutboxKeys: true }),
  })
  for (const { key, value } of entries<{ run: number; seqs: number[]; failures: number; dueAt: number }>(
    kv,
    'callback/',
  )) {
    const { run, seqs, failures, dueAt } = value
    kv.put(`outbox/callback/${run}`, { messages: seqs, failures, dueAt })
    kv.delete(key)
  }
}

/** The mapper and custom orchestrators kept their idempotency keys as plain values, each in a shape of its own. */
function moveIdempotencyKeys(kv: SyncKvStorage) {
  for (const { key, name, value } of entries<{ fingerprint: string }>(kv, 'value/mapper/key/')) {
    const { fingerprint, ...receipt } = value
    kv.put(`key/sentence/${name}`, { fingerprint, receipt })
    kv.delete(key)
  }
  // An answer may be megabytes, so these are read one at a time.
  for (;;) {
    const [first] = kv.list<string | { fingerprint: string; parts?: number }>({ prefix: 'value/custom/key/', limit: 1 })
    if (!first) return
    const [key, value] = first
    kv.delete(key)
    // A part of an answer that was never stored whole.
    if (typeof value === 'string') continue
    const { fingerprint, parts, ...receipt } = value
    const name = key.replace('value/custom/key/', 'key/orchestrator/')
    if (parts === undefined) {
      kv.put(name, { fingerprint, receipt })
      continue
    }
    const opening = `${stringifyJson(receipt).slice(0, -1)},"answer":`
    for (let part = 0; part < parts; part++) {
      const text = kv.get<string>(`${key}/${part}`)
      kv.put(`${name}/${part}`, `${part === 0 ? opening : ''}${text}${part === parts - 1 ? '}' : ''}`)
      kv.delete(`${key}/${part}`)
    }
    kv.put(name, { fingerprint, parts })
  }
}

function workflowOf(records: Records, task: StoredRecord | undefined, plan: Plan): Workflow | undefined {
  if (!task) return undefined
  const origin = (task.kind === 'undo' ? task.origin : (task.own as { origin: Origin } | undefined)?.origin) as
    | Origin
    | undefined
  if (!origin) return workflowOf(records, records.get(task.parent as number), plan)
  return 'workflow' in origin
    ? plan.workflows.get(origin.workflow)
    : buildWorkflow(origin.definition, new Report())?.workflow
}

/** Undefined if the definition can no longer be read. The run then fails with `invalid_definition`. */
function graphOf(records: Records, task: StoredRecord, plan: Plan): Graph | undefined {
  const workflow = workflowOf(records, task, plan)
  const body = task.own ? undefined : workflow?.steps.get(records.get(task.parent as number)?.step as string)?.body
  return task.own ? workflow?.graph : body?.type === 'inline' ? body.graph : undefined
}

/** Graphs and branches referred to a node by its place in `nodes`, with -1 for `start`. They now use its name. */
function nameNodes(records: Records, plan: () => Plan) {
  const names = new Map<unknown, string[]>()
  for (const task of [...records.values()].filter(({ kind }) => kind === 'graph')) {
    const nodes = [...(graphOf(records, task, plan())?.nodes.keys() ?? [])]
    names.set(task.id, nodes)
    const counts = (task.visits as number[]).flatMap((count, index) => (count > 0 ? [[nodes[index], count]] : []))
    records.set(task.id, { ...task, visits: Object.fromEntries(counts) })
  }
  for (const task of [...records.values()].filter(({ kind }) => kind === 'branch')) {
    const [index, visit] = task.from as [number, number]
    records.set(task.id, { ...task, from: [names.get(task.parent)?.[index] ?? 'start', visit] })
  }
}

const GATEWAY_STATUSES = [502, 504, 520, 522, 524]
type StoredError = { code: string; details: { status?: number } | null }

/** How the call of a failed visit ended, if it had or may have had an effect. */
function endingOf({ code, details }: StoredError) {
  if (code === 'http_error') return GATEWAY_STATUSES.includes(details?.status ?? 0) ? 'unknown' : undefined
  return code === 'outcome_unknown' ? 'unknown' : code === 'invalid_output' ? 'done' : undefined
}

/** Visits now say what their calls have done. Format 1 shows that in a kept answer, or in the error of a failed call. */
function markEffects(records: Records, plan: () => Plan) {
  for (const task of [...records.values()].filter(({ kind }) => kind === 'visit')) {
    const error = task.standIn === undefined && task.phase !== 'running' ? (task.error as StoredError) : undefined
    const callEnding = task.answered ? 'done' : error && endingOf(error)
    if (!callEnding) continue
    const body = workflowOf(records, task, plan())?.steps.get(task.step as string)?.body
    const manifest = body?.type === 'compute' ? plan().protocols.get(body.protocol) : undefined
    const isUnsafeCall = manifest !== undefined && !isIdempotent(manifest, (task.input ?? null) as Json)
    if (!task.answered && !(error?.code === 'http_error' ? isUnsafeCall : task.effect)) continue
    const marked = { ...task, callEnding, effects: callEnding }
    records.set(task.id, marked)
    if (error && callEnding === 'unknown' && isUnsafeCall) keepUnknown(records, marked, error)
  }
}

/**
 * Lists a call of unknown outcome. A gateway's status was an ordinary error, so a `retry` may have been taken for it:
 * the error then goes through `on_failure` again, as what it is now.
 */
function keepUnknown(records: Records, visit: StoredRecord, error: StoredError) {
  const header = records.get(0) as StoredRecord & { nextId: number; agenda: number[] }
  const key = `${visit.key ?? visit.id}#${fnv1a(canonical((visit.input ?? null) as Json))}`
  const { nextId: id, agenda } = header
  records.set(id, { id, kind: 'unknown', parent: 0, key, node: visit.name, path: visit.path })
  const isRetrying = error.code === 'http_error' && visit.phase === 'backoff'
  const isWoken = isRetrying && header.ending === undefined
  records.set(0, { ...header, nextId: id + 1, agenda: isWoken ? [...agenda, visit.id] : agenda })
  if (!isRetrying) return
  const details = { cause: 'http_error', ...error.details }
  const unknown = { ...error, code: 'outcome_unknown', retryable: false, details }
  records.set(visit.id, { ...visit, phase: 'answered', dueAt: undefined, error: unknown })
}

type Commit = {
  stimulus: { type: string; call?: number; result?: object }
  changes?: object
  carried?: number
  reads?: Reads
}

function upgradeCommit(commit: Commit, before: Records): Commit {
  const { stimulus } = commit
  if (stimulus.type === 'start') {
    // Of what a commit read, format 1 shows only the version of the channels, and the history that a new agent got.
    const added = Object.values(commit.changes ?? {}).flat() as { chat?: Reads['chatWindow'] }[]
    return { ...commit, reads: { channels: commit.carried ?? 0, chatWindow: added.find(({ chat }) => chat)?.chat } }
  }
  if (stimulus.result && 'output' in stimulus.result) {
    const output = upgradeOutput(before.get(stimulus.call ?? 0), stimulus.result.output)
    return { ...commit, stimulus: { ...stimulus, result: { ...stimulus.result, output } } }
  }
  // `uncertain` stood for a call that had succeeded, and for a gateway's status, which was then an ordinary error.
  const { lost, uncertain, ...result } = (stimulus.result ?? {}) as { lost?: boolean; uncertain?: boolean }
  if (!lost && !uncertain) return commit
  return { ...commit, stimulus: { ...stimulus, result: { ...result, progress: lost ? 'lost' : 'succeeded' } } }
}

export const toVersion2 = {
  storage({ kv }: DurableObjectStorage): void {
    moveToOutbox(kv)
    moveIdempotencyKeys(kv)
  },
  records(records: Records, plan: () => Plan): void {
    nameNodes(records, plan)
    markEffects(records, plan)
    for (const [id, record] of records) records.set(id, upgradeMessagesIn(record))
  },
  commit: upgradeCommit,
  message: upgradeMessage,
}
