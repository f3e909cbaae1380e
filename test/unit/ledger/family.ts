import { hasEnded } from '../../../src/engine/records.ts'
import { ensure } from './audit.ts'
import { versionAfter } from './edits.ts'
import { Post } from './post.ts'
import { MAX_MOVES, MAX_RETRIES, Schedule } from './schedule.ts'

const MAX_RUNS = 40

/** A run with all the runs that it starts. Each has a ledger and a clock of its own, and they move in any order. */
export class Family {
  runs = []
  migrations = 0
  misfits = 0

  constructor(workflow, random, usesJournal) {
    Object.assign(this, { random, usesJournal })
    this.migrationRate = random.pick([0, 0.3, 1])
    this.root = this.add(workflow)
  }

  get isFull() {
    return this.runs.length >= MAX_RUNS
  }

  get counts() {
    const counts = { children: this.runs.length - 1, migrations: this.migrations, misfits: this.misfits }
    for (const run of this.runs)
      for (const [name, amount] of Object.entries({ ...run.counts, ...run.post.counts }))
        counts[name] = (counts[name] ?? 0) + amount
    return counts
  }

  add(workflow, parent = undefined) {
    const run = new Schedule(workflow, this.random, this.usesJournal)
    const post = new Post(this, run)
    Object.assign(run, { id: `run${this.runs.length}`, workflow, parent, post, onCrash: () => post.onCrash() })
    let wasEnded = false
    run.onCommit = (commands, events) => {
      post.onCommit(commands, events)
      const isEnded = hasEnded(run.status)
      ensure(!wasEnded || !isEnded || events.every(({ type }) => type === 'run.migrated'), 'an ended run had an event')
      if (isEnded && !wasEnded) {
        run.auditEnding()
        post.report()
        if (post.queues.size === 0) post.auditChildren()
      }
      wasEnded = isEnded
    }
    this.runs.push(run)
    return run
  }

  play() {
    for (let moves = 0; this.move(this.random.chance(0.03)) || this.move(true); moves++)
      ensure(moves < MAX_MOVES, 'the runs do not end')
    for (const { id, status } of this.runs) ensure(hasEnded(status), `${id} is stuck`)
    return this.root.status
  }

  /** Lets one run, or its outbox, make a move. Returns false if none has one. */
  move(mayWait) {
    const { random, runs } = this
    const first = random.below(runs.length)
    return runs.some((_, offset) => {
      const run = runs[(first + offset) % runs.length]
      const own = () => (run === this.root && this.repair(mayWait)) || (!hasEnded(run.status) && run.move(mayWait))
      try {
        return random.chance(0.5) ? own() || run.post.move() : run.post.move() || own()
      } catch (cause) {
        throw new Error(`at a move of ${run.id}: ${cause.message}`, { cause })
      }
    })
  }

  /** The operator is slow to retry the first run, so that its children go on meanwhile. */
  repair(mayWait) {
    const { random, root } = this
    const { status, compensated } = root.simulation.machine.header
    if (status === 'waiting' || status === 'queued') return random.chance(this.migrationRate / 4) && this.migrate()
    if (status !== 'failed' || compensated || root.retries >= MAX_RETRIES) return false
    if (!mayWait && random.chance(0.8)) return false
    root.retries++
    if (random.chance(this.migrationRate)) this.migrate()
    return root.retry()
  }

  migrate() {
    const { root } = this
    const version = versionAfter(root.workflow, this.random)
    if (!version) return false
    let stimulus = null
    try {
      stimulus = root.simulation.switchTo(version.plan, `version${this.migrations + 1}`)
    } catch (thrown) {
      if (thrown.error?.code !== 'incompatible_version') throw thrown
      this.misfits++
      return false
    }
    this.migrations++
    Object.assign(root, { workflow: version, facts: version.facts })
    root.tell(stimulus)
    return true
  }
}
