import type { Report } from '../../base/issue.ts'
import { awaits } from '../order.ts'
import { choicesOf, type Graph, type GraphNode, type Route } from '../plan.ts'
import { nodesNamed } from './flow.ts'

const canFork = ({ routes }: GraphNode) => routes.length > 1 || routes.flatMap(choicesOf).some((to) => to.length > 1)

/** For each target of a fork, the other targets that its branch does not wait for on some way back to the fork. */
function unawaitedTargets(graph: Graph, fork: GraphNode): Map<GraphNode, GraphNode[]> {
  const found = new Map(fork.next.map((node): [GraphNode, GraphNode[]] => [node, []]))
  for (const other of fork.next) {
    const seen = new Uint8Array(graph.nodes.size)
    seen[fork.rank] = 1
    const pending = [fork]
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (node !== other) found.get(node)?.push(other)
      for (const source of node.previous) {
        if (seen[source.rank]) continue
        seen[source.rank] = 1
        if (source !== other && !awaits(graph, source, other)) pending.push(source)
      }
    }
  }
  return found
}

/** The nodes that lie on loops: those ranked between the two ends of an edge that leads back. */
function inLoops(graph: Graph): GraphNode[] {
  const nodes = [...graph.nodes.values()]
  const spanned = new Uint8Array(nodes.length)
  for (const node of nodes) for (const next of node.next) spanned.fill(1, next.rank, node.rank + 1)
  return nodes.filter((node) => spanned[node.rank])
}

/** Refuses a fork that one branch can loop back to without waiting for the others, since branches would pile up. */
export function checkForks(graph: Graph, report: Report): void {
  for (const fork of inLoops(graph).filter(canFork)) {
    const passed = unawaitedTargets(graph, fork)
    const choices = fork.routes.flatMap((route) => choicesOf(route).map((to) => ({ route, to })))
    const always = new Set(fork.routes.flatMap((route) => (route.type === 'always' ? route.to : [])))
    const ways = Map.groupBy(
      choices.flatMap(({ route, to }) => to.map((name) => ({ route, name }))),
      ({ name }) => name,
    )
    const isBeside = (route: Route, name: string) => ways.get(name)?.some((way) => way.route !== route) ?? false

    function problemOf(to: string[], isTaken: (name: string) => boolean): string | undefined {
      for (const looping of nodesNamed(graph, to)) {
        const other = passed.get(looping)?.find(({ name }) => isTaken(name))
        if (other)
          return `the branch to "${looping.name}" can come back to "${fork.name}" without waiting for the branch to "${other.name}"`
      }
      return undefined
    }

    for (const { route, to } of choices) {
      const chosen = new Set(to)
      const certain = problemOf(
        to,
        (name) => chosen.has(name) || (route.type === 'always' ? isBeside(route, name) : always.has(name)),
      )
      if (certain) report.error(route.path, `${certain}. Join them before looping, or use a \`parallel\` node`)
      const possible = !certain && problemOf(to, (name) => isBeside(route, name))
      if (possible) {
        report.warn(
          route.path,
          `if both edges hold, ${possible}, which then runs once, after the loop. Use \`else\` if they exclude each other`,
        )
      }
    }
  }
}
