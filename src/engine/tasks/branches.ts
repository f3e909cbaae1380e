import { LIMITS } from '../../base/limits.ts'
import { tooLarge } from '../../base/size.ts'
import { graphOf, viewOf, workflowOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import { type Branch, type GraphTask, ROOT, type Write } from '../records.ts'
import { applyWrites, bytesOf, compactLog, mergeLogs, STATE_AND_OUTPUTS } from '../view.ts'

// Each branch keeps a log of the writes that its siblings may not have seen. The logs are merged where branches join.

const LARGE_BYTES = 16_384
const COMPACT_FROM = 32

const compactedLength = new WeakMap<Branch | GraphTask, number>()

/**
 * Appends to a log. Compacting walks the whole log, so it is done only when the log has doubled, or a large write may
 * have superseded another.
 */
function append(m: Machine, task: Branch | GraphTask, writes: Write[], sharers: Iterable<Branch> = []) {
  let log = m.extended(task.log, writes)
  if (log.length > COMPACT_FROM + 2 * (compactedLength.get(task) ?? 0) || bytesOf(writes) > LARGE_BYTES) {
    const shared = new Set([...sharers].flatMap((other) => (other === task ? [] : other.log.map(({ id }) => id))))
    log = compactLog(log, workflowOf(m, task).channels, ({ id }) => shared.has(id))
    compactedLength.set(task, log.length)
    // `m.work` estimates the CPU time used, so that the engine pauses before it takes too much at once.
    m.work += (shared.size + log.length) / 100
  }
  m.update(task, { log })
}

export function extendLog(m: Machine, branch: Branch, writes: Write[]): void {
  const siblings = m.children<Branch>(m.get(branch.parent, 'graph'))
  if (siblings.size > 1) append(m, branch, writes, siblings)
  else m.update(branch, { log: branch.log.concat(writes) })
}

/** Throws if the outputs of branches that have not joined yet would together exceed the run's size limit. */
export function checkRoom(m: Machine, branch: Branch, writes: Write[]): void {
  const graph = m.get(branch.parent, 'graph')
  const siblings = [...m.children<Branch>(graph)]
  if (siblings.length < 2 || bytesOf(writes) <= LARGE_BYTES) return
  const held = new Map(siblings.flatMap(({ log }) => log).map((write) => [write.id, write]))
  const outputs = [...held.values(), ...writes].filter(({ slice }) => slice === 'outputs')
  if (bytesOf(new Map(outputs.map((write) => [write.key, write])).values()) > LIMITS.runBytes) {
    throw tooLarge(STATE_AND_OUTPUTS, LIMITS.runBytes)
  }
}

/** Moves the writes of a graph's only branch into the graph, since there is no other branch to merge them with. */
export function foldIntoGraph(m: Machine, graph: GraphTask, branch: Branch): void {
  if (branch.log.length === 0) return
  const view = viewOf(m, branch)
  const { channels } = workflowOf(m, graph)
  const isConversationScoped = ({ slice, key }: Write) =>
    graph.id === ROOT && slice === 'state' && channels.get(key)?.isConversationScoped
  // A graph with `own` has a state of its own (a run or a sub-workflow), so it keeps the resulting view, and logs only
  // what the conversation will save. Any other graph shares its parent's state, and logs every write for the parent.
  const kept = graph.own ? branch.log.filter(isConversationScoped) : branch.log
  if (kept.length > 0) append(m, graph, kept)
  if (graph.own) m.update(graph, { view })
  else m.views.set(graph, view)
  m.update(branch, { log: [] })
}

/**
 * Sorts the branches of a graph by the node that they came from, in the order of `nodes`, and then by that node's visit
 * number. The order does not depend on which branch finished first.
 */
export function sortBySource(m: Machine, branches: Branch[]): Branch[] {
  const [first, second] = branches
  if (!first || !second) return branches
  const { nodes } = graphOf(m, m.get(first.parent, 'graph'))
  const placeOf = ({ from: [node] }: Branch) => nodes.get(node)?.index ?? -1
  return branches.sort((a, b) => placeOf(a) - placeOf(b) || a.from[1] - b.from[1])
}

/** Merges branches that have arrived at one node into the first of them. Changes nothing if it throws. */
export function join(m: Machine, arrivals: Branch[]): Branch {
  const [first, ...others] = sortBySource(m, arrivals) as [Branch, ...Branch[]]
  if (others.length === 0) return first
  const { channels } = workflowOf(m, first)
  const log = mergeLogs(
    arrivals.map((branch) => branch.log),
    channels,
  )
  m.views.set(first, applyWrites(m, viewOf(m, first), log.slice(first.log.length), channels))
  m.update(first, { log, error: arrivals.find(({ error }) => error)?.error })
  for (const other of others) m.remove(other)
  m.work += log.length / 20
  return first
}
