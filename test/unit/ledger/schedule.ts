import { runError } from '../../../src/base/failure.ts'
import { EMPTY_ENVIRONMENT } from '../../../src/engine/dialogue.ts'
import { hasEnded } from '../../../src/engine/records.ts'
import { Simulation } from '../simulation.ts'
import { auditEffect, auditFailure, ensure } from './audit.ts'
import { Service } from './service.ts'

export const MAX_MOVES = 20_000
export const MAX_RETRIES = 6

/** One run of a workflow, with every choice of what happens next made at random. Throws if the audit fails. */
export class Schedule {
  /** The calls in flight, by the engine's id. */
  calls = new Map()
  /** The calls that have asked for a turn under a `rate_limit`. Like the real queue, this outlives a crash. */
  turns = new Set()
  turnsGiven = 0
  approvals = {}
  retries = 0
  crashes = 0

  constructor({ plan, facts }, random, usesJournal) {
    Object.assign(this, { facts, random })
    this.service = new Service(random)
    this.service.failureRate = random.pick([0.1, 0.3, 0.6])
    this.service.mayThrow = facts.isOnce
    this.rates = { crash: random.pick([0, 0.03]), cancel: random.pick([0, 0, 0.01]), early: random.pick([0, 0.05]) }
    this.simulation = new Simulation(plan, { usesJournal })
    // As the real dispatcher does, this allows a few calls for each alarm, and few that have not left.
    this.allowance = random.pick([2, 32, 32])
    this.callsLeft = this.allowance
    this.simulation.environment = {
      ...EMPTY_ENVIRONMENT,
      maySend: (count, isReadOnly) => {
        const hasRoom = count < (isReadOnly ? this.callsLeft : this.room)
        this.waitsToSend ||= !hasRoom
        return hasRoom
      },
      isUnsent: (call) => !this.calls.get(call).hasLeft,
    }
  }

  get status() {
    return this.simulation.machine.header.status
  }

  get counts() {
    const { service, retries, crashes, turnsGiven: turns } = this
    return { calls: service.sends.length, effects: service.ledger.length, retries, crashes, turns }
  }

  get unsent() {
    return [...this.calls.values()].filter((send) => !send.hasLeft && !send.changesNothing)
  }

  tell(stimulus, mayCutResend = false) {
    this.room = Math.min(this.callsLeft, 32 - this.unsent.length)
    this.waitsToSend = false
    const { commands, events } = this.simulation.tell(
      stimulus,
      stimulus.type === 'recover' ? 0 : this.random.pick([2, 1000, 1000]),
    )
    this.hasEscalated ||= events.some(({ type, data }) => type === 'request.opened' && data.schema?.properties)
    for (const command of commands) {
      if (command.type === 'abort') {
        const send = this.calls.get(command.call)
        ensure(
          mayCutResend || command.timedOut || !send?.isResend,
          () => `/retry cut off the call that it resent, at ${send.path}`,
        )
        if (send) send.wasCut = !command.timedOut
        this.calls.delete(command.call)
      } else if (command.type === 'call') {
        const isLimited = this.simulation.plan.protocols.get(command.protocol)?.rateLimit
        ensure(
          !isLimited || (stimulus.type === 'turn' && stimulus.call === command.call),
          'a call did not wait its turn',
        )
        const send = this.service.accept(command)
        send.isResend = this.resending?.delete(send.key)
        this.calls.set(command.call, send)
        this.callsLeft--
      } else if (command.type === 'ask_turn') {
        const { call } = command
        this.turns.add({ call, ticket: this.simulation.machine.task(call)?.turn?.ticket })
      }
    }
    this.onCommit?.(commands, events)
  }

  play() {
    for (;;) {
      this.tell({ type: 'start' })
      for (let moves = 0; !hasEnded(this.status); moves++) {
        ensure(moves < MAX_MOVES, 'the run does not end')
        ensure(this.move(), 'the run is stuck')
      }
      this.auditEnding()
      if (this.status !== 'failed' || ++this.retries > MAX_RETRIES || !this.retry()) return this.status
    }
  }

  auditEnding() {
    const { status, error } = this.simulation.run
    ensure(this.calls.size === 0, 'a call is in flight after the run has ended')
    ensure(
      !this.simulation.events.some(({ data }) => data.error?.code === 'internal_error'),
      () =>
        `internal error: ${JSON.stringify(this.simulation.events.find(({ data }) => data.error?.code === 'internal_error'))}`,
    )
    if (status !== 'completed') auditFailure(this.service, this.facts, error)
  }

  /**
   * The operator asks by name for the failed node's call, or with `resend_unknown` for all of unknown outcome. A parent's
   * new attempt does so only if it `isAsked` for.
   */
  retry({ resendUnknown = this.random.chance(0.3), isAsked = true } = {}) {
    const { error } = this.simulation.machine.header
    try {
      this.tell({ type: 'retry', resendUnknown })
    } catch (thrown) {
      if (thrown.error?.code === 'run_compensated') return false
      throw thrown
    }
    const listed = new Set(error.details?.unknown?.map(({ path }) => path))
    const asked = this.service.sends.filter(
      ({ heard, saidUnknown, node, path }) =>
        isAsked &&
        (heard === 'nothing' || saidUnknown) &&
        listed.has(path) &&
        (resendUnknown || node.startsWith(error.node)),
    )
    for (const send of asked) send.isReleased = true
    for (const send of this.service.sends) {
      send.wasListed ||= listed.has(send.path)
      // The failed node's checks run again.
      if (send.protocol === 'fee' && send.node.startsWith(error.node)) send.isReleased = true
    }
    // Without the key, a group that fails after an escalation or a `use` is the failed node, and runs again as a whole.
    const mayBeGroup = this.hasEscalated || error.code === 'expression_error'
    if (!this.facts.isOnce && mayBeGroup) for (const send of this.service.sends) send.isReleased = true
    const isProtected = (send) =>
      send.protocol !== 'fee' &&
      (resendUnknown || !send.isIdempotent) &&
      (send.hasLeft || send.crashed) &&
      this.service.sends.findLast(({ key }) => key === send.key) === send &&
      (resendUnknown ? send.wasCut : error.code === 'outcome_unknown' && !send.path.includes('.fallback'))
    this.resending = new Set(asked.filter(isProtected).map(({ key }) => key))
    if (this.random.chance(0.5)) this.service.failureRate /= 3
    return true
  }

  /** Makes one move, and returns whether there was one. Unless `mayWait`, a timer fires only by chance. */
  move(mayWait = true) {
    const move = this.nextMove(mayWait)
    move?.()
    return move !== undefined
  }

  nextMove(mayWait) {
    const { random, simulation, rates } = this
    if (random.chance(rates.crash) && this.crashes++ < 8) return () => this.crash()
    if (random.chance(rates.cancel)) return () => this.cancel()
    if (this.status === 'queued') return () => this.tell({ type: 'start' })

    const moves = []
    for (const [call, send] of this.calls) {
      if (!send.hasLeft) moves.push(() => this.leave(send))
      else if (send.result) moves.push(() => this.answer(call, send))
    }
    for (const turn of this.turns) moves.push(() => this.giveTurn(turn))
    if (simulation.hasWork) moves.push(() => this.tell({ type: 'wake' }))
    if (this.waitsToSend && this.unsent.length < 32) moves.push(() => this.alarm())
    if (moves.length === 0 || random.chance(0.2))
      for (const request of simulation.waiting) if (request.kind !== 'timer') moves.push(() => this.respond(request))
    const { dueAt } = simulation.machine
    if (dueAt !== undefined && ((moves.length === 0 && mayWait) || random.chance(rates.early))) {
      simulation.now = dueAt
      return () => this.tell({ type: 'wake' })
    }
    return moves.length > 0 ? random.pick(moves) : undefined
  }

  cancel() {
    this.tell({ type: 'cancel', error: runError('cancelled', 'cancelled') }, true)
  }

  /** A turn may be offered twice, or after the call has stopped waiting for it. */
  giveTurn(turn) {
    if (this.random.chance(0.9)) this.turns.delete(turn)
    const { call, ticket } = turn
    if (ticket === undefined || this.simulation.machine.task(call)?.turn?.ticket !== ticket) return
    this.turnsGiven++
    this.callsLeft = Math.max(this.callsLeft, 1)
    this.tell({ type: 'turn', call })
  }

  alarm() {
    this.callsLeft = this.allowance
    this.tell({ type: 'wake' })
  }

  leave(send) {
    this.service.receive(send)
    if (send.entry === send) auditEffect(this.service, this.facts, send, this.approvals)
  }

  answer(call, send) {
    this.calls.delete(call)
    send.heard = send.willHear
    this.tell({ type: 'result', call, result: send.result })
  }

  crash() {
    const { unsent } = this
    ensure(unsent.length <= 64, `a crash made ${unsent.length} unsent calls unknown`)
    for (const send of unsent) send.crashed = true
    this.calls.clear()
    this.callsLeft = this.allowance
    this.onCrash?.()
    this.simulation.rebuild({ crash: false })
    this.tell({ type: 'recover' }, true)
  }

  respond({ id, kind, path, tool, schema }) {
    if (kind === 'signal') return this.tell({ type: 'signal', name: 'go', data: null })
    let value = this.random.chance(0.8)
    if (tool && value) this.approvals[tool.input.id] = (this.approvals[tool.input.id] ?? 0) + 1
    const actions = schema?.properties?.action.enum
    if (actions) value = { action: this.random.pick(actions), output: 0 }
    // A person who chooses to retry asks by name for that node's call.
    if (value.action === 'retry')
      for (const send of this.service.sends)
        if (`${send.path}/`.replace(/[.[]/g, '/').startsWith(`${path}/`.replace(/[.[]/g, '/'))) {
          send.isReleased = true
          this.resending?.delete(send.key)
        }
    try {
      this.tell({ type: 'answer', request: id, value })
    } catch (thrown) {
      // Its deadline has passed, and the run has yet to get to that.
      const { hasWork, machine, now } = this.simulation
      if (thrown.error?.code !== 'request_closed' || !(hasWork || machine.dueAt <= now)) throw thrown
    }
  }
}
