import { Failure } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import type { Pinned } from '../catalog/resolve.ts'
import { newRun } from '../engine/advance.ts'
import { forkRecords, rewind } from '../engine/history.ts'
import type { Machine } from '../engine/machine.ts'
import { HEADER, type Header, type Identity } from '../engine/records.ts'
import type { Labels } from '../graph/labels.ts'
import type { TraceOrigin } from '../platform/principal.ts'
import { type IdempotencyKey, keyName, type Receipt } from './idempotency.ts'
import { newRunId } from './ids.ts'
import { admitWrite, type Caller } from './ownership.ts'
import type { Policy } from './queue.ts'
import type { Run } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { transactionKey } from './storage/keys.ts'
import { bundleAt, type Cause, type Parent } from './storage/meta.ts'

export type StartRequest = Policy & {
  pinned: Pinned
  input: Json
  userId?: string
  labels?: Labels
  cause?: Cause
  parent?: Parent
  /** For a child: the span of its parent's node. */
  trace?: TraceOrigin
  /** For a child: its parent was started with a token. */
  fromToken?: boolean
  /** A chat page's id for the message that this turn answers. */
  messageId?: string
  callbackUrl?: string
  intent?: { transaction: string; domain: string; operation: string }
}

export function startRun(
  runtime: Runtime,
  address: Caller,
  request: StartRequest,
  idempotencyKey?: IdempotencyKey,
): Receipt {
  const { store, queue } = runtime
  const { pinned, intent, callbackUrl } = request
  const { workflow, version } = pinned
  queue.check(workflow, request)

  const isFirst = !store.exists
  admitWrite(store, address, request.userId ?? null)
  const { cause, userId } = request
  if (isFirst && userId !== undefined && cause?.users?.includes(userId))
    store.setMeta({ owner: { user: userId, since: cause.since } })
  store.keepBundle(pinned)
  const number = store.newLog()
  const id = newRunId(address.conversation, number)
  const createdAt = Date.now()
  const identity = {
    id,
    conversation_id: address.conversation,
    transaction_id: intent?.transaction ?? null,
    user_id: request.userId ?? null,
    workflow,
  }
  const records = newRun(identity, version, request.input, createdAt)
  // A message outlives its run, and so must the key that keeps it from being answered twice.
  const keys = idempotencyKey && request.messageId === undefined ? [keyName(idempotencyKey)] : []
  if (intent) {
    ;(records.get(HEADER) as Header).intent = { number: 0, operation: intent.operation }
    store.kv.put(transactionKey(intent.transaction), { run: id })
  }
  const transaction = intent && { id: intent.transaction, domain: intent.domain }
  queue.add(
    {
      number,
      id,
      workflow,
      version,
      bundle: pinned.hash,
      createdAt,
      userId: request.userId,
      labels: request.labels,
      cause: request.cause,
      parent: request.parent,
      messageId: request.messageId,
      trace: request.trace ?? address.principal?.trace,
      fromToken: address.principal?.kind === 'token' || request.fromToken,
      callbackUrl,
      transaction,
      keys,
    },
    records,
    request,
  )
  return store.keys.save(idempotencyKey, { run: id, intent: intent && { number: 0, after: 0 } })
}

/** The run as it stood once event `seq` had happened. */
export function machineAt(run: Run, seq: number): Machine {
  const { records, commit } = run.journal.before(seq)
  if (!commit) {
    const message = `the run has ${run.journal.seq} events, so there is no event ${seq}`
    throw new Failure('invalid_request', message, { details: { errors: [{ path: 'at', message }] } })
  }
  return rewind((copy) => run.replayOn(copy, seq, commit.reads), records, commit.stimulus, seq)
}

export function forkRun(
  runtime: Runtime,
  source: Run,
  at: number,
  edits: JsonObject,
  idempotencyKey?: IdempotencyKey,
  caller?: Caller,
): Receipt {
  const { store, queue } = runtime
  const { workflow, callbackUrl, fromToken, labels, cause } = source.summary
  queue.check(workflow, {})
  const machine = machineAt(source, at)
  const createdAt = Date.now()
  const id = newRunId(store.meta.id, store.meta.logs + 1)
  const identity: Identity = { ...machine.header.identity, id, transaction_id: null }
  const records = forkRecords(machine, identity, edits, createdAt)
  queue.add(
    {
      number: store.newLog(),
      id,
      workflow,
      version: machine.header.version,
      bundle: bundleAt(source.summary, at),
      createdAt,
      userId: identity.user_id ?? undefined,
      labels,
      cause,
      fromToken,
      forkedFrom: { run: source.summary.id, at },
      trace: caller?.principal?.trace,
      callbackUrl,
    },
    records,
    {},
  )
  return store.keys.save(idempotencyKey, { run: id }, source.summary.number)
}
