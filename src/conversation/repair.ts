import { Failure } from '../base/failure.ts'
import { type Pinned, TURN_NODE, type TurnKind } from '../catalog/resolve.ts'
import { hasUnknownOutcome } from '../engine/effects.ts'
import { validateStimulus } from '../engine/stimuli.ts'
import { checkFit } from '../engine/versions/fit.ts'
import type { Run } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { planOf } from './storage/bundles.ts'

// What an operator does to get a run going again: retry it, move it to another version, or both.

/** `pinned` are the definitions to go on under. A retry that is part of a batch leaves unknown outcomes alone. */
export type Repair =
  { type: 'retry'; pinned?: Pinned; resendUnknown?: boolean; isInBatch?: boolean } | { type: 'migrate'; pinned: Pinned }

/** What to pin for a run to go on under today's definitions. A turn's workflow is generated from its role. */
export type Pinnable = { workflow: string; turn?: { kind: TurnKind; role: string; mayCallTools: boolean } }

export function pinnableOf({ summary: { workflow }, machine: { plan } }: Run): Pinnable {
  const body = plan.name === workflow ? undefined : plan.main.steps.get(TURN_NODE)?.body
  if (body?.type !== 'agent') return { workflow }
  const { role, toolBudget } = body.assignment
  return { workflow, turn: { kind: workflow as TurnKind, role, mayCallTools: toolBudget !== 0 } }
}

function checkRetry({ queue }: Runtime, { machine, summary }: Run, repair: Extract<Repair, { type: 'retry' }>) {
  if (summary.isReplaced)
    throw new Failure('run_replaced', 'the user has had this answer regenerated, so a retry could repeat its effects')
  validateStimulus(machine, { type: 'retry', at: Date.now() })
  if (repair.isInBatch && !repair.resendUnknown && hasUnknownOutcome(machine))
    throw new Failure(
      'outcome_unknown',
      'one of its calls may have had its effect, so a batch passes over it. Find out, then retry it alone or give the batch resend_unknown',
    )
  queue.check(summary.workflow, {})
}

/** Throws a `Failure` if the run cannot take the repair. Changes nothing. */
export function checkRepair(runtime: Runtime, run: Run, repair: Repair): void {
  const { status } = run.summary
  if (repair.type === 'retry') checkRetry(runtime, run, repair)
  else if (status !== 'waiting' && status !== 'queued') {
    const remedy = status === 'failed' ? '. Retry it with a `version`' : ''
    throw new Failure(
      'run_not_waiting',
      `only a waiting or queued run can be migrated, and this one is ${status}${remedy}`,
    )
  }
  if (repair.pinned && repair.pinned.hash !== run.summary.bundle)
    checkFit(run.machine, run.machineWith(planOf(repair.pinned)))
}

export function repairRun(runtime: Runtime, run: Run, repair: Repair): void {
  const { store, runner } = runtime
  checkRepair(runtime, run, repair)
  const { pinned } = repair
  if (pinned && pinned.hash !== run.summary.bundle) {
    const oldDurationMs = run.machine.plan.main.limits.durationMs
    store.keepBundle(pinned)
    run.switchTo(pinned.hash)
    store.save(run.summary, false)
    runner.drive(run, { type: 'migrate', version: pinned.version, oldDurationMs })
  }
  if (repair.type === 'retry')
    runner.drive(run, { type: 'retry', resendUnknown: repair.resendUnknown, renewsChildren: pinned && true })
}
