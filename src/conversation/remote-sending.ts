import { Failure, type RunError } from '../base/failure.ts'
import { newsForParent } from '../engine/child-outcome.ts'
import { bodyOf, visitOf } from '../engine/context.ts'
import type { Command, RemoteNews } from '../engine/messages.ts'
import { hasEnded, type Remote } from '../engine/records.ts'
import { awaitsChild, type Target } from '../engine/tasks/remote.ts'
import { definitionFault } from '../engine/unreadable.ts'
import { derivedUuid, sha256 } from '../platform/hash.ts'
import type { Destination } from '../platform/outbox.ts'
import { causeOf, isTemporary } from './cause.ts'
import type { Conversations } from './client.ts'
import type { IdempotencyKey } from './idempotency.ts'
import { parseRunId } from './ids.ts'
import type { Runner } from './runner.ts'
import type { Run } from './runs.ts'
import type { Store } from './storage/store.ts'
import { childTraceOf } from './traces.ts'

// What runs send each other through the outbox: a `run` or `signal` node's request, the cancel of a child, and a child's
// ending. `remote-receiving.ts` is the other side.

/** The id of a task whose request is to be sent, or a child to cancel. */
export type RemoteMessage = number | { conversation: string; key: IdempotencyKey }

type RemoteCommand = Extract<Command, { type: 'send_remote' | 'cancel_child' }>

const keyOf = (run: string, key: string): IdempotencyKey => ({ key: sha256(`remote/${run}/${key}`), fingerprint: '' })

/** A child has a conversation of its own unless its node names one. */
const conversationOf = ({ conversation_id, run_id }: Target, { key }: IdempotencyKey) =>
  conversation_id ?? (run_id === undefined ? derivedUuid(key) : parseRunId(run_id).conversation)

/** Each visit of a node has a queue, so that a child's cancel cannot overtake its start. */
export function remoteMessageOf({ summary }: Run, command: RemoteCommand): [queue: string, message: RemoteMessage] {
  const queue = `${summary.number}/${command.key}`
  if (command.type === 'send_remote') return [queue, command.task]
  const key = keyOf(summary.id, command.key)
  return [queue, { conversation: conversationOf(command.target, key), key }]
}

/** The messages that cancel the children which a failed run has left going, for when it is removed. */
export function cancelsFor(run: Run): [queue: string, message: RemoteMessage][] {
  if (definitionFault(run.machine)) return []
  const going = [...run.machine.all('remote')].filter((remote) => !remote.outcome && awaitsChild(run.machine, remote))
  return going.map(({ key, target }) => remoteMessageOf(run, { type: 'cancel_child', key, target }))
}

async function sendRequest(conversations: Conversations, run: Run, remote: Remote): Promise<RemoteNews> {
  const { machine, summary } = run
  const { input = null, child } = visitOf(machine, remote)
  const body = bodyOf(machine, remote, 'run', 'signal')
  const target: Target = remote.target
  const key = keyOf(summary.id, remote.key)
  const other = conversations.peer(conversationOf(target, key))
  if (body.type === 'signal') {
    const id = await other.takeSignal(
      { run: target.run_id, from: summary.id, name: target.name ?? '', data: input },
      key,
    )
    return { run: id, outcome: { output: { id } } }
  }

  const parent = { run: summary.id, awaiting: body.detach ? undefined : { task: remote.id, round: remote.round } }
  if (child?.run !== undefined) {
    const { run: id, retry } = child
    const ask = async () => {
      const pinned = retry?.isRenewed ? await conversations.pinAnew(id, 'latest') : undefined
      await other.startChild({ id, retry, pinned }, parent, key)
    }
    await ask().catch((thrown) => {
      if (errorIn(thrown).code !== 'run_not_found') throw thrown
      const message = `the run of "${body.workflow}" has been deleted, or has passed RETENTION`
      throw new Failure('child_cancelled', message, { details: { run_id: id } })
    })
    return { run: id, outcome: body.detach ? { output: { id } } : undefined }
  }
  const prepare = async () => {
    const [cause, user_id] = [causeOf(run), machine.header.identity.user_id ?? undefined]
    const request = { workflow: body.workflow, input, labels: target.labels, user_id }
    const trace = childTraceOf(run, visitOf(machine, remote))
    return { ...(await conversations.prepare(request)), cause, trace, fromToken: summary.fromToken }
  }
  // Only the child's conversation knows whether the child has started, in which case a refusal no longer matters.
  const start = await prepare().catch((thrown) => ({ refusal: errorIn(thrown) }))
  const id = await other.startChild(start, parent, key)
  return { run: id, outcome: body.detach ? { output: { id } } : undefined }
}

function errorIn(thrown: unknown): RunError {
  if (thrown instanceof Failure) return thrown.error
  throw thrown
}

export function remoteDestination(
  store: Store,
  runner: Runner,
  conversations: () => Conversations,
): Destination<RemoteMessage> {
  /** The run, if it is still stored, and the task, if that is still there. */
  function find(number: number, id: number) {
    const run = store.exists && store.summary(number) ? runner.runs.get(number) : undefined
    const task = run && !definitionFault(run.machine) ? run.machine.task(id) : undefined
    return run && task?.kind === 'remote' ? { run, task } : undefined
  }
  return {
    maxDelayMs: 3_000,
    describe: (_, queue) => ({ what: 'a request to another run', run: store.summary(Number.parseInt(queue, 10))?.id }),

    async send([message], queue) {
      if (typeof message !== 'number') {
        await conversations().peer(message.conversation).cancelChild(message.key)
        return 1
      }
      const number = Number.parseInt(queue, 10)
      const found = find(number, message)
      if (!found || found.task.halted || found.task.outcome) return 1
      const { round } = found.task
      const tell = (news: RemoteNews) => {
        const { run, task } = find(number, message) ?? {}
        const isKnown = !news.run && !news.outcome && task?.phase === 'deferred'
        if (run && !isKnown) runner.drive(run, { type: 'remote', task: message, round, news })
      }
      const news = await sendRequest(conversations(), found.run, found.task).catch((thrown) => {
        const error = errorIn(thrown)
        if (!isTemporary(error)) return { outcome: { error } }
        // The run must not count as running meanwhile: the full queue may be its own conversation's.
        tell({})
        throw thrown
      })
      tell(news)
      return 1
    },
  }
}

/** Tells parents how their children ended. Each child has a queue, named by its number, which is also the message. */
export function parentDestination(
  store: Store,
  runner: Runner,
  conversations: () => Conversations,
): Destination<number> {
  return {
    maxDelayMs: 3_000,
    describe: (number) => ({ what: "a run's report to its parent", run: store.summary(number)?.id }),
    onEmpty: (queue) => store.reconsiderExpiry(Number(queue)),

    async send([number]) {
      const { status, parent } = store.summary(number) ?? {}
      // A child that has been retried since reports when it ends again.
      if (!parent?.awaiting || !status || !hasEnded(status)) return 1
      const news = newsForParent(runner.runs.get(number).machine)
      await conversations().peer(parseRunId(parent.run).conversation).hearOfChild(parent.run, parent.awaiting, news)
      return 1
    },
  }
}
