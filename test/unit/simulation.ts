import { agentBehaviours } from '../../src/agent/index.ts'
import { decode, encode } from '../../src/conversation/storage/codec.ts'
import { applyCommit, toCommit } from '../../src/conversation/storage/commit.ts'
import { Patcher } from '../../src/conversation/storage/patch.ts'
import { fromStored, toStored } from '../../src/conversation/storage/stored-names.ts'
import { advance, behaviours as engineBehaviours, hasWork, newRun } from '../../src/engine/advance.ts'
import { EMPTY_ENVIRONMENT } from '../../src/engine/dialogue.ts'
import { copyRecords } from '../../src/engine/history.ts'
import { viewRun } from '../../src/engine/inspect.ts'
import { Machine } from '../../src/engine/machine.ts'
import { openRequests } from '../../src/engine/tasks/waits.ts'
import { checkFit } from '../../src/engine/versions/fit.ts'

export const behaviours = { ...engineBehaviours, ...agentBehaviours }

/** Mulberry32. */
export function seeded(seed) {
  let state = seed
  const next = () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const below = (count) => Math.floor(next() * count)
  return { below, chance: (probability) => next() < probability, pick: (items) => items[below(items.length)] }
}

const IDENTITY = { id: 'run', conversation_id: 'conversation', transaction_id: null, user_id: null, workflow: 'test' }

/** The pure engine with a journal in memory, encoded as the real one is, and a clock that moves when told to. */
export class Simulation {
  now = 0
  events = []
  /** The calls in flight, by id, and every call that was ever sent. */
  calls = new Map()
  sent = []
  journal = []
  environment = EMPTY_ENVIRONMENT

  /** Without `usesJournal`, a rebuild copies the records, which is several times quicker. */
  constructor(plan, { input = {}, records = newRun(IDENTITY, 'version', input, 0), usesJournal = true } = {}) {
    this.usesJournal = usesJournal
    this.plan = plan
    this.initial = records
    this.machine = new Machine(plan, copyRecords(this.initial), behaviours)
  }

  get run() {
    return viewRun(this.machine)
  }

  get waiting() {
    return openRequests(this.machine)
  }

  get hasWork() {
    return hasWork(this.machine)
  }

  tell(prompt, budget) {
    const stimulus = { ...prompt, at: this.now }
    if (prompt.type === 'result') this.calls.delete(prompt.call)
    this.machine.environment = this.environment
    const changes = advance(this.machine, stimulus, budget)
    if (this.usesJournal) this.journal.push(encode(toCommit(this.machine.records, stimulus, changes)).bytes)
    this.events.push(...changes.events)
    for (const command of changes.commands) {
      if (command.type === 'abort') this.calls.delete(command.call)
      if (command.type !== 'call') continue
      this.calls.set(command.call, command)
      this.sent.push(command)
    }
    return changes
  }

  /** Goes on under another plan, or throws as `checkFit` does. Returns the stimulus that must come next. */
  switchTo(plan, version) {
    const machine = new Machine(plan, this.machine.records, behaviours)
    checkFit(this.machine, machine)
    const oldDurationMs = this.plan.main.limits.durationMs
    Object.assign(this, { plan, machine })
    return { type: 'migrate', version, oldDurationMs }
  }

  /** The records as the journal's first `count` commits give them. */
  restored(count = this.journal.length) {
    const records = new Map([...copyRecords(this.initial)].map(([id, record]) => [id, toStored(record)]))
    const patcher = new Patcher()
    for (const bytes of this.journal.slice(0, count)) applyCommit(records, decode(bytes).entry, patcher, () => ({}))
    return new Map([...records].map(([id, record]) => [id, fromStored(record)]))
  }

  /** Throws the machine away and reads it back. In a crash, the calls in flight are lost too. */
  rebuild({ crash }) {
    this.machine = new Machine(
      this.plan,
      this.usesJournal ? this.restored() : copyRecords(this.machine.records),
      behaviours,
    )
    if (crash) this.tell({ type: 'recover' }, 0)
  }
}
