import { runError } from '../../../src/base/failure.ts'
import { saysUnknown } from '../../../src/engine/call-ending.ts'
import { isRetriedFor, newsForParent } from '../../../src/engine/child-outcome.ts'
import { bodyOf, sourceAt, visitOf } from '../../../src/engine/context.ts'
import { hasEnded } from '../../../src/engine/records.ts'
import { auditEffect, ensure } from './audit.ts'

const refusal = (code, retryable = false) => ({ outcome: { error: runError(code, 'refused', { retryable }) } })
const isAround = (outer, path) => path.startsWith(outer) && /[/.[]/.test(path[outer.length] ?? '')

/**
 * One run's outbox, and the other side of each message, as `conversation/remote-*.ts` have them. A message is read,
 * arrives, and is answered in three separate moves. A crash or a lost answer has it sent again.
 *
 * A child that starts, or a signal that arrives, is an effect in the sender's ledger.
 */
export class Post {
  queues = new Map()
  /** The requests of the run's nodes, by key. They are among its service's `sends`. */
  sends = new Map()
  /** By the path of a node that holds others: its latest attempt, and how often it has started again. */
  holders = new Map()
  counts = { signals: 0, resent: 0, childRetries: 0, childCancels: 0 }

  constructor(family, run) {
    Object.assign(this, { family, run, random: family.random })
  }

  get machine() {
    return this.run.simulation.machine
  }

  add(queue, message) {
    this.queues.set(queue, [...(this.queues.get(queue) ?? []), { message }])
  }

  onCommit(commands, events) {
    for (const { type, task, key } of commands) {
      if (type === 'send_remote') {
        this.accept(task)
        this.add(key, () => this.readRequest(task))
      } else if (type === 'cancel_child') this.add(key, () => () => this.cancel(key))
    }
    for (const { type, data, path, attempt } of events) {
      if (type !== 'node.started' || !['parallel', 'map', 'subgraph'].includes(data.type)) continue
      const before = this.holders.get(path) ?? { attempt: 1, restarts: 0 }
      this.holders.set(path, { attempt, restarts: before.restarts + Number(attempt > before.attempt) })
    }
  }

  onCrash() {
    for (const [head] of this.queues.values()) head.next = undefined
  }

  /** Takes one message a step further. Each step gives the next, if there is one. */
  move() {
    if (this.queues.size === 0) return false
    const [name, [head]] = this.random.pick([...this.queues])
    head.next = (head.next ?? head.message)()
    if (this.random.chance(0.08)) {
      head.next = undefined
      this.counts.resent++
    } else if (!head.next && this.queues.get(name).shift() && this.queues.get(name).length === 0)
      this.queues.delete(name)
    if (this.queues.size === 0) this.auditChildren()
    return true
  }

  /** A request that the engine has committed. It has not left yet. */
  accept(task) {
    const { machine } = this
    const remote = machine.task(task)
    if (!remote || this.sends.get(remote.key)?.entry) return
    const [{ type }, { input }] = [bodyOf(machine, remote, 'run', 'signal'), visitOf(machine, remote)]
    const protocol = input.isUndo ? `${type}_undo` : type
    const send = this.sends.get(remote.key) ?? { key: remote.key, isRemote: true, isIdempotent: true }
    if (!this.sends.has(remote.key)) this.run.service.sends.push(send)
    this.sends.set(remote.key, Object.assign(send, sourceAt(machine, remote), input, { protocol, heard: 'nothing' }))
  }

  readRequest(task) {
    const remote = this.machine.task(task)
    if (!remote || remote.halted || remote.outcome) return undefined
    const { key, round } = remote
    const [body, send] = [bodyOf(this.machine, remote, 'run', 'signal'), this.sends.get(key)]
    const { retry } = visitOf(this.machine, remote).child ?? {}
    return () => {
      const news = body.type === 'signal' ? this.takeSignal(send) : this.startChild(send, body, { task, round }, retry)
      return () => this.hear(send, { task, round }, news)
    }
  }

  hear(send, { task, round }, news) {
    const remote = this.machine.task(task)
    if (!remote) return
    if (news.outcome && remote.round === round && !remote.outcome) {
      const { error } = news.outcome
      send.heard = error ? (news.run ? 'trouble' : 'no') : 'success'
      send.hasFailed = error !== undefined
      send.saidUnknown = error !== undefined && (send.saidUnknown || saysUnknown(error))
    }
    this.run.tell({ type: 'remote', task, round, news })
  }

  /** Enters an effect in the ledger. Only a node around it that has started again can have made a second visit. */
  enter(send) {
    const { service, facts } = this.run
    const around = [...this.holders].filter(([path]) => isAround(path, send.path))
    const restarts = around.reduce((sum, [, { restarts }]) => sum + restarts, 0)
    const earlier = service.ledger.filter(({ site, id }) => site === send.site && id === send.id)
    ensure(earlier.length <= restarts, `one visit of ${send.path} had two effects`)
    send.entry = send
    service.ledger.push(send)
    auditEffect(service, facts, send, {})
  }

  /** A child signals its parent, and the first run signals one outside. */
  takeSignal(send) {
    const { parent } = this.run
    if (!send.entry) {
      if (parent && hasEnded(parent.status)) return refusal('run_ended')
      if (this.random.chance(0.15)) return refusal('run_not_found', true)
      this.enter(send)
      this.counts.signals++
      parent?.tell({ type: 'signal', name: 'go', data: null })
    }
    return { run: 'other', outcome: { output: { id: 'other', ok: true } } }
  }

  startChild(send, { workflow, detach }, awaiting, retry) {
    if (!send.entry) {
      if (this.family.isFull || this.random.chance(0.05)) return refusal('invalid_input')
      if (this.random.chance(0.1)) return this.defer(send, awaiting)
      this.enter(send)
      send.child = this.family.add(this.run.workflow.children[workflow], this.run)
    }
    const { child } = send
    if (detach) return { run: child.id, outcome: { output: { id: child.id } } }
    if (awaiting.round > (child.awaiting?.round ?? 0)) {
      child.awaiting = { ...awaiting, send }
      if (isRetriedFor(child.simulation.machine, retry)) this.retry(send, retry)
    }
    child.post.report()
    return { run: child.id }
  }

  /** The child's conversation is full for now. The request keeps its place, ahead of any cancel. */
  defer(send, { task }) {
    this.queues.get(send.key).splice(1, 0, { message: () => this.readRequest(task) })
    return {}
  }

  /** The child may resend a call of unknown outcome only if a person, or the author's `codes`, asked for that. */
  retry(send, { resendUnknown = false }) {
    const isNamed = ({ label, type, codes }) =>
      type === 'retry' && codes.includes('outcome_unknown') && send.id.split('/').includes(label)
    this.counts.childRetries++
    send.child.retry({ resendUnknown, isAsked: resendUnknown || send.isReleased || this.run.facts.named.some(isNamed) })
  }

  cancel(key) {
    const child = this.sends.get(key)?.child
    if (!child || hasEnded(child.status)) return
    this.counts.childCancels++
    child.cancel()
  }

  /** Tells the parent how the run has ended, unless it has been retried by the time that the message is read. */
  report() {
    const { run } = this
    if (!run.awaiting || !hasEnded(run.status)) return
    this.add('parent', () => {
      if (!hasEnded(run.status)) return undefined
      const [{ awaiting }, news] = [run, newsForParent(this.machine)]
      return () => run.parent.post.hear(awaiting.send, awaiting, news)
    })
  }

  /** Called when all is delivered. Only a run that may yet be retried leaves an awaited child going. */
  auditChildren() {
    const { status, compensated } = this.machine.header
    if (!hasEnded(status) || (status === 'failed' && !compensated)) return
    for (const { child, path } of this.sends.values()) {
      const isStopped = !child?.awaiting || hasEnded(child.status) || child.status === 'compensating'
      ensure(isStopped, `the run is ${status}, and its child at ${path} goes on`)
    }
  }
}
