import { Failure } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import { advance, hasCalls, hasWork, WORK_PER_COMMIT } from '../engine/advance.ts'
import { copyRecords } from '../engine/history.ts'
import type { Changes } from '../engine/machine.ts'
import type { Command, Stimulus } from '../engine/messages.ts'
import { hasEnded } from '../engine/records.ts'
import { validateStimulus } from '../engine/stimuli.ts'
import type { Settings } from '../platform/settings.ts'
import type { CallDependencies } from '../protocols/perform.ts'
import { Dispatcher } from './dispatcher.ts'
import { logFailure } from './failure-log.ts'
import { Feed } from './feed.ts'
import { listedFactsOf } from './listing.ts'
import { type Run, Runs } from './runs.ts'
import { storeAll, toCommit } from './storage/commit.ts'
import type { Store } from './storage/store.ts'
import { recorderFor } from './traces.ts'
import { waitsOf } from './waiting.ts'

// A few seconds of CPU, of the 30 that an invocation may use.
const COMMITS_PER_ALARM = 100

type WithoutTime<T> = T extends unknown ? Omit<T, 'at'> : never
export type UntimedStimulus = WithoutTime<Stimulus>

const isForChat = ({ type }: Command) => type === 'say' || type === 'summary'

export interface RunnerHooks {
  dependencies(): CallDependencies
  settings: Settings
  /** Called inside each commit's transaction, to store other changes atomically with it. */
  onCommit(run: Run, changes: Changes, isNewStatus: boolean): void
  /** Called inside the transaction of a commit that ends spans. */
  onSpans(run: Run): void
  /** Called after a change that no request is waiting on. */
  onProgress(): void
}

/** Advances runs: calls the engine, commits its changes, and only then carries out its commands. */
export class Runner {
  readonly feed = new Feed()
  readonly runs: Runs
  readonly #ctx: DurableObjectState
  readonly #store: Store
  readonly #hooks: RunnerHooks
  readonly #dispatcher: Dispatcher
  #commitsLeft = COMMITS_PER_ALARM
  #isPumping = false

  constructor(ctx: DurableObjectState, store: Store, hooks: RunnerHooks) {
    this.#ctx = ctx
    this.#store = store
    this.#hooks = hooks
    this.runs = new Runs(store, hooks.settings)
    this.#dispatcher = new Dispatcher(
      ctx,
      this.feed,
      hooks.dependencies,
      (run, call, result) => {
        this.drive(run, { type: 'result', call, result })
        hooks.onProgress()
      },
      hooks.onProgress,
    )
  }

  /** Advances a run by one commit. Throws a `Failure`, having changed nothing, if the run cannot take the stimulus. */
  drive(run: Run, untimed: UntimedStimulus, budget = WORK_PER_COMMIT): void {
    const { machine, summary } = run
    const stimulus = { ...untimed, at: Math.max(Date.now(), machine.now) }
    // Before anything is reset: a refused stimulus must not make the run forget that it waits to send.
    validateStimulus(machine, stimulus)
    try {
      run.journal.upgrade(machine.records)
      const initial = summary.revision === 0 ? storeAll(copyRecords(machine.records)) : undefined
      const channels = untimed.type === 'start' ? this.#store.channels(summary.workflow) : undefined
      const baseline = channels && { version: channels.version, values: channels.values }
      run.environment.begin(this.#dispatcher.room)
      const recorder = recorderFor(this.#hooks.settings, run)
      const changes = advance(machine, stimulus, budget)
      const ended = recorder?.finish(stimulus, changes)
      const reads = Object.keys(run.environment.reads).length > 0 ? run.environment.reads : undefined
      this.#ctx.storage.transactionSync(() => {
        const commit = { initial, ...toCommit(machine.records, stimulus, changes, baseline), reads, ended }
        // The chat is written first, so that the commit can quote it.
        for (const command of changes.commands) if (isForChat(command)) this.#applyToStore(run, command)
        run.journal.append(commit, hasEnded(machine.header.status) ? undefined : machine.records)
        for (const command of changes.commands) if (!isForChat(command)) this.#applyToStore(run, command)
        this.#updateSummary(run)
        this.#hooks.onCommit(run, changes, run.summary.revision !== summary.revision)
        if (ended) this.#hooks.onSpans(run)
        this.#store.flush()
      })
      this.#afterCommit(run, changes)
    } catch (thrown) {
      // The run in memory may now differ from its journal, so reset the object. The alarm then reloads the run.
      if (!(thrown instanceof Failure)) this.#ctx.abort(`a commit failed: ${thrown}`)
      throw thrown
    }
  }

  giveTurn(run: Run, call: number): void {
    this.#dispatcher.allowOne()
    this.drive(run, { type: 'turn', call })
  }

  /** Picks up the runs that were working when the object last stopped. */
  recover(): void {
    // A budget of 0 does no work: the restart count must be committed before a step that may crash the object again.
    for (const { number, working, status, bundle } of [...this.#store.open.values()]) {
      if (working) this.drive(this.runs.get(number), { type: 'recover' }, 0)
      // A waiting run whose definitions this release cannot read fails now, before anyone answers it.
      else if (status !== 'queued' && this.#store.plan(bundle).fault)
        this.drive(this.runs.get(number), { type: 'wake' })
    }
  }

  onAlarm(): void {
    this.#commitsLeft = COMMITS_PER_ALARM
    this.#dispatcher.onAlarm()
    const now = Date.now()
    for (const { number, working, dueAt } of [...this.#store.open.values()]) {
      const due = working ? this.runs.get(number).machine.dueAt : dueAt
      if (due !== undefined && due <= now) this.drive(this.runs.get(number), { type: 'wake' })
    }
    for (const run of this.runs.working())
      if (this.#canSendAfterAlarm(run) && this.#dispatcher.room.calls > 0) this.drive(run, { type: 'wake' })
    this.#pump()
  }

  /** Whether the run's latest commit had no room for a call, and an alarm makes that room. */
  #canSendAfterAlarm({ environment: { reads } }: Run): boolean {
    return reads.sendLimit !== undefined || (reads.effectLimit !== undefined && this.#dispatcher.room.effects > 0)
  }

  /** When the runs next need the alarm, apart from the watchdog. */
  get dueAt(): number {
    const working = this.runs.working()
    const canSend = working.some((run) => this.#dispatcher.isRunningOut || this.#canSendAfterAlarm(run))
    if (canSend || (this.#commitsLeft <= 0 && working.some(({ machine }) => hasWork(machine)))) return 0
    const times = [
      ...working.map(({ machine }) => machine.dueAt),
      ...[...this.#store.open.values()].map(({ dueAt }) => dueAt),
    ]
    return times.reduce<number>((earliest, time) => Math.min(earliest, time ?? earliest), Number.POSITIVE_INFINITY)
  }

  /** Applies a command that writes to the conversation's own storage, inside the commit's transaction. */
  #applyToStore({ summary }: Run, command: Command) {
    switch (command.type) {
      case 'save_channels':
        return this.#store.openChannels(summary.workflow).set(command.channels)
      case 'say':
        return this.#store
          .openChat()
          .say({ run: summary.id, user: summary.userId, messageId: summary.messageId }, command.messages)
      case 'summary':
        return this.#store.summariseChat(command.upTo, command.summary)
      // These have effects outside the object, so the outbox or `#afterCommit` carries them out.
      case 'list_questions':
      case 'send_remote':
      case 'cancel_child':
      case 'ask_turn':
      case 'call':
      case 'abort':
        return
      default:
        command satisfies never
    }
  }

  #updateSummary(run: Run) {
    const { machine, summary } = run
    const { status, version, endedAt } = machine.header
    const working = hasWork(machine) || hasCalls(machine)
    const dueAt = working ? undefined : machine.dueAt
    const isNewStatus = status !== summary.status || version !== summary.version || summary.revision === 0
    const { questions, waitsFor } = waitsOf(machine)
    const isSame =
      working === summary.working &&
      dueAt === summary.dueAt &&
      stringifyJson([questions, waitsFor]) === stringifyJson([summary.questions ?? [], summary.waitsFor])
    if (!isNewStatus && isSame) return
    const debounce = status === 'queued' ? summary.debounce : undefined
    run.summary = {
      ...summary,
      ...(isNewStatus && listedFactsOf(machine.header)),
      status,
      version,
      endedAt,
      working,
      dueAt,
      questions,
      waitsFor,
      debounce,
      hasChildren: (status === 'failed' && machine.all('remote').size > 0) || undefined,
      revision: summary.revision + Number(isNewStatus),
    }
    this.#store.save(run.summary, isNewStatus)
  }

  #afterCommit(run: Run, { commands, events }: Changes) {
    this.runs.keep(run)
    if (events.some(({ type }) => type === 'run.failed')) logFailure(run, this.#store.meta.tenant, this.#hooks.settings)
    for (const command of commands) {
      if (command.type === 'call') this.#dispatcher.send(run, command)
      else if (command.type === 'abort') this.#dispatcher.abort(run, command.call, command.timedOut)
    }
    this.feed.publish(run.summary.number)
    if (hasWork(run.machine)) this.#pump()
  }

  /** Continues the runs that have steps left, one commit at a time, and lets other requests in between commits. */
  #pump() {
    const unfinished = () =>
      this.#commitsLeft > 0 ? this.runs.working().filter(({ machine }) => hasWork(machine)) : []
    if (this.#isPumping || unfinished().length === 0) return
    this.#isPumping = true
    const pump = async () => {
      try {
        do {
          await this.#ctx.storage.sync()
          await scheduler.wait(0)
          for (const run of unfinished()) this.drive(run, { type: 'wake' })
          this.#commitsLeft--
          this.#hooks.onProgress()
        } while (unfinished().length > 0)
      } finally {
        this.#isPumping = false
      }
    }
    this.#ctx.waitUntil(pump())
  }
}
