import { DEFAULTS } from '../../base/limits.ts'
import type { Step } from '../../graph/plan.ts'
import { scopeOf, stepOf } from '../context.ts'
import type { Memory } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import type { Success, Verdict, Visit } from '../records.ts'
import { complete } from './completion.ts'
import { startRecall, startStore } from './services.ts'

/** Starts the node's recall if it has one that is not done. Returns whether it did. */
export function recallFirst(m: Machine, visit: Visit, { memory }: Step): boolean {
  if (!memory?.read || visit.recalled) return false
  m.update(visit, { phase: 'recalling' })
  startRecall(m, visit, memory.read, scopeOf(m, visit), DEFAULTS.callTimeoutMs)
  return true
}

export function takeRecall(m: Machine, visit: Visit, { output }: Success): void {
  m.update(visit, { phase: 'ready', recalled: output as Memory[] })
  m.wake(visit)
}

/** Completes a visit whose output has been accepted, once its memory is stored. */
export function accept(m: Machine, visit: Visit, result: Success, verdict?: Verdict): void {
  const write = visit.phase === 'storing' ? undefined : stepOf(m, visit).memory?.write
  if (!write) return complete(m, visit, result, verdict, visit.activeFallback === undefined ? undefined : visit.error)
  m.update(visit, { phase: 'storing', pending: result, verdict })
  startStore(m, visit, write, { ...scopeOf(m, visit), output: result.output }, DEFAULTS.callTimeoutMs)
}
