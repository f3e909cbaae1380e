import type { Report } from '../../base/issue.ts'
import { reaching } from '../order.ts'
import { type Channel, choicesOf, type Graph, type GraphNode, type Route, type Step } from '../plan.ts'
import { closure, nodesNamed } from './flow.ts'

type Channels = Map<string, Channel>

export const CONFLICT_REMEDY = 'Give the channel a reducer such as append or merge, or write it after the branches join'

const byRank = (a: GraphNode, b: GraphNode) => a.rank - b.rank

const certainTargets = (routes: Route[]) => routes.flatMap((route) => (route.type === 'always' ? route.to : []))

/** The nodes that are sure to run, in the same round of any loop, once the named ones do. */
function certainFrom(graph: Graph, names: string[]): GraphNode[] {
  const forward = (node: GraphNode) =>
    nodesNamed(graph, certainTargets(node.routes)).filter((next) => next.rank > node.rank)
  return [...closure(nodesNamed(graph, names), forward)]
}

/** The `replace` channels that a step is sure to write if it succeeds. */
function certainWrites(step: Step, channels: Channels): string[] {
  const { body } = step
  let inner: Step[] = []
  if (body.type === 'inline') inner = certainFrom(body.graph, certainTargets(body.graph.entry)).map((node) => node.step)
  if (body.type === 'parallel' && body.join === 'all') inner = body.branches.map(([, branch]) => branch)
  const own = [...step.set.map(([channel]) => channel), ...step.reset].filter(
    (name) => channels.get(name)?.reducer === 'replace',
  )
  return [...new Set([...own, ...inner.flatMap((child) => certainWrites(child, channels))])]
}

function refuse(report: Report, channel: string, first: string, second: string, step: Step) {
  report.error(
    [...step.path, 'set', channel],
    `write_conflict: "${first}" and "${second}" run concurrently and both write the replace channel "${channel}". ${CONFLICT_REMEDY}`,
  )
}

export function checkForkConflicts(graph: Graph, channels: Channels, report: Report): void {
  const writes = new Map([...graph.nodes.values()].map((node) => [node, certainWrites(node.step, channels)]))
  const upstream = new Map<GraphNode, Uint8Array>()
  function isBefore(earlier: GraphNode, node: GraphNode): boolean {
    const marked = upstream.get(node) ?? reaching([node], node.rank)
    upstream.set(node, marked)
    return marked[earlier.rank] === 1
  }

  /** Pairs of writers of one channel, of which neither leads to the other. */
  function* concurrentWriters(nodes: GraphNode[]) {
    const lastWriter = new Map<string, GraphNode>()
    for (const node of nodes.toSorted(byRank)) {
      for (const channel of writes.get(node) ?? []) {
        const earlier = lastWriter.get(channel)
        if (earlier && !isBefore(earlier, node)) yield { channel, earlier, node }
        lastWriter.set(channel, node)
      }
    }
  }

  // The nodes that an earlier fork is sure to reach. Checking that fork has also checked their unconditional edges.
  const covered = new Set<GraphNode>()
  function checkFork(names: string[]) {
    const certain = certainFrom(graph, names)
    for (const node of certain) covered.add(node)
    for (const { channel, earlier, node } of concurrentWriters(certain))
      refuse(report, channel, earlier.name, node.name, node.step)
  }

  const nodes = [...graph.nodes.values()].sort(byRank)
  if (concurrentWriters(nodes).next().done) return
  for (const node of [undefined, ...nodes]) {
    const routes = node?.routes ?? graph.entry
    const always = [...new Set(certainTargets(routes))]
    const isCovered = node && covered.has(node) && nodesNamed(graph, always).every(({ rank }) => rank > node.rank)
    if (always.length > 1 && !isCovered) checkFork(always)
    const choices = routes.filter((route) => route.type !== 'always').flatMap(choicesOf)
    for (const to of new Map(choices.map((names) => [names.join(), names])).values()) {
      if (to.length > 0 && always.length + to.length > 1) checkFork([...always, ...to])
    }
  }
}

export function checkGroupConflicts({ body }: Step, channels: Channels, report: Report): void {
  if ((body.type !== 'parallel' && body.type !== 'map') || body.join === 'any' || body.join === 1) return
  if (body.type === 'map') {
    for (const channel of certainWrites(body.each, channels)) {
      report.warn(
        [...body.each.path, 'set', channel],
        `with two items or more, this write to the replace channel "${channel}" is a write_conflict. ${CONFLICT_REMEDY}`,
      )
    }
  } else if (typeof body.join === 'string') {
    const writer = new Map<string, string>()
    for (const [name, branch] of body.branches) {
      for (const channel of certainWrites(branch, channels)) {
        const earlier = writer.get(channel)
        if (earlier) refuse(report, channel, earlier, name, branch)
        writer.set(channel, name)
      }
    }
  }
}
