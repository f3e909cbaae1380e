import { Failure, runError } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { depthBelow } from '../engine/admission.ts'
import { isRetriedFor, newsForParent } from '../engine/child-outcome.ts'
import { bodyOf, visitOf } from '../engine/context.ts'
import type { Command, RemoteNews } from '../engine/messages.ts'
import { hasEnded, type Remote } from '../engine/records.ts'
import type { Target } from '../engine/tasks/remote.ts'
import { awaitsSignal } from '../engine/tasks/waits.ts'
import type { Plan } from '../graph/plan.ts'
import type { Run, Runs } from './runs.ts'

/** The id that a `signal` node gives for a run that it knows only by a conversation outside the test. */
const OUTSIDE = 'run_outside'

/** Carries what `run` and `signal` nodes send, and how children ended, in order and in no time. */
export class Remotes {
  readonly #runs: Runs
  readonly #planOf: (workflow: string) => Plan
  readonly #deliveries = new Set<() => void>()
  /** By the sending run and its request's key: the child that it started, and the id of the run that it signalled. */
  readonly #children = new Map<string, Run>()
  readonly #signalled = new Map<string, string>()

  constructor(runs: Runs, planOf: (workflow: string) => Plan) {
    this.#runs = runs
    this.#planOf = planOf
  }

  onCommit(run: Run, commands: Command[]): void {
    for (const command of commands) {
      if (command.type === 'send_remote') this.#deliveries.add(() => this.#send(run, command.task))
      if (command.type === 'cancel_child') this.#deliveries.add(() => this.#cancel(`${run.id}/${command.key}`))
    }
    if (hasEnded(run.machine.header.status)) this.#deliveries.add(() => this.#report(run))
  }

  /** Delivers the oldest message. Returns false if there is none. */
  step(): boolean {
    const [deliver] = this.#deliveries
    if (!deliver) return false
    this.#deliveries.delete(deliver)
    deliver()
    return true
  }

  #send(run: Run, task: number) {
    const remote = run.machine.task(task)
    if (remote?.kind !== 'remote' || remote.halted || remote.outcome) return
    this.#runs.drive(run, { type: 'remote', task, round: remote.round, news: this.#newsOf(run, remote) })
  }

  #newsOf(run: Run, remote: Remote): RemoteNews {
    const body = bodyOf(run.machine, remote, 'run', 'signal')
    const { input = null } = visitOf(run.machine, remote)
    const key = `${run.id}/${remote.key}`
    try {
      if (body.type === 'signal') {
        const id = this.#signalled.get(key) ?? this.#signal(run, remote.target, input)
        this.#signalled.set(key, id)
        return { run: id, outcome: { output: { id } } }
      }
      const child = this.#children.get(key) ?? this.#start(run, body.workflow, remote.target, input)
      this.#children.set(key, child)
      if (body.detach) return { run: child.id, outcome: { output: { id: child.id } } }
      this.#attach(child, run, remote)
      return { run: child.id }
    } catch (thrown) {
      if (thrown instanceof Failure) return { outcome: { error: thrown.error } }
      throw thrown
    }
  }

  #start(parent: Run, workflow: string, { conversation_id: conversation, labels }: Target, input: Json): Run {
    const [depth, user] = [depthBelow(parent.depth), parent.machine.header.identity.user_id]
    const child = this.#runs.add(this.#planOf(workflow), { input, labels, user, conversation, depth })
    parent.children.push(child)
    return child
  }

  /** Has a child report to its parent's latest attempt, which first retries it if it has failed. */
  #attach(child: Run, run: Run, remote: Remote) {
    const { id: task, round } = remote
    const { retry } = visitOf(run.machine, remote).child ?? {}
    const isLater = round > (child.reportsTo?.round ?? 0)
    child.reportsTo = { run, task, round }
    if (isLater && isRetriedFor(child.machine, retry)) this.#runs.drive(child, { type: 'retry' })
    this.#deliveries.add(() => this.#report(child))
  }

  #report({ machine, reportsTo }: Run) {
    if (!reportsTo || !hasEnded(machine.header.status)) return
    const { run, task, round } = reportsTo
    const news = newsForParent(machine)
    if (run.machine.task(task)) this.#runs.drive(run, { type: 'remote', task, round, news })
  }

  #cancel(key: string) {
    const child = this.#children.get(key)
    if (child && this.#runs.open.has(child))
      this.#runs.drive(child, { type: 'cancel', error: runError('cancelled', 'its parent no longer waits for it') })
  }

  /** Returns the id of the run that got the signal. */
  #signal(from: Run, { run_id, conversation_id, name = '' }: Target, data: Json): string {
    const to =
      run_id === undefined ? this.#addressee(from, conversation_id ?? '', name, data) : this.#runs.byId.get(run_id)
    if (to) this.#runs.drive(to, { type: 'signal', name, data })
    else from.signals.push({ run_id, conversation_id, name, data })
    return to?.id ?? run_id ?? OUTSIDE
  }

  /** The oldest run that waits for the signal, or else could. Undefined if the test has no other run there. */
  #addressee(from: Run, conversation: string, name: string, data: Json): Run | undefined {
    const others = this.#runs.conversations.get(conversation)?.runs.filter((run) => run !== from) ?? []
    if (others.length === 0) return undefined
    const couldWait = ({ machine }: Run) =>
      !hasEnded(machine.header.status) &&
      machine.plan.workflows
        .values()
        .some(({ steps }) => steps.values().some(({ body }) => body.type === 'listen' && body.names.includes(name)))
    const candidates = others.filter(couldWait)
    const found = candidates.find(({ machine }) => awaitsSignal(machine, { name, data }, this.#runs.now))
    if (candidates.length > 0) return found ?? candidates[0]
    const message = `no unfinished run of that conversation has a wait for the signal ${quote(name)}`
    throw new Failure('run_not_found', message, { retryable: true })
  }
}
