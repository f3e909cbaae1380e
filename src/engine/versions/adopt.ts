import { sizeOf } from '../../base/size.ts'
import { stepOf, workflowOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import { type GraphTask, ROOT } from '../records.ts'
import { offer } from '../tasks/waits.ts'
import { carriedValues, initialView } from '../view.ts'
import { isBlank } from './nodes.ts'

/** Gives a graph the new version's channels, and its input the new defaults. */
function adaptGraph(m: Machine, graph: GraphTask) {
  const { view, own } = graph
  if (!view || !own) return
  const { channels, input } = workflowOf(m, graph)
  const carried = graph.id === ROOT ? carriedValues(m) : {}
  const { state } = initialView(channels, { ...carried, ...view.state })
  m.update(graph, {
    view: { ...view, state, bytes: view.bytes + sizeOf(state) - sizeOf(view.state) },
    own: { ...own, input: input ? input.withDefaults(own.input) : own.input },
  })
}

/**
 * Brings a run's records into line with the machine's plan, which `checkFit` has accepted. `oldDurationMs` is the
 * `limits.duration` of the version that the run had.
 */
export function adoptVersion(m: Machine, version: string, oldDurationMs: number | undefined): void {
  const { header } = m
  const { input, limits } = m.plan.main
  // A run's first event is always run.started.
  if (header.seq > 0) m.emit('run.migrated', { from: header.version, version })
  header.version = version
  if (input) header.input = input.withDefaults(header.input)
  for (const graph of m.all('graph')) adaptGraph(m, graph)
  for (const visit of m.all('visit')) {
    // A call that had no effect is made anew from the new `with`. Any other is sent again only as it was.
    if (visit.phase === 'failed' && isBlank(m, visit))
      m.update(visit, { callEnding: undefined, activeFallback: undefined })
    else if (visit.effects && stepOf(m, visit).body.type === 'compute') m.update(visit, { keepsInput: true })
  }
  if (header.status !== 'waiting') return

  const timedFrom = header.dueAt === undefined ? (header.startedAt ?? m.now) : header.dueAt - (oldDurationMs ?? 0)
  header.dueAt = limits.durationMs === undefined ? undefined : timedFrom + limits.durationMs
  // The new edges may let a branch go on, and a wait may now take a signal that is queued.
  for (const graph of m.all('graph')) m.wake(graph)
  for (const signal of m.all('signal')) if (signal.heldBy === undefined) offer(m, signal)
}
