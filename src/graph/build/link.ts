import { stringifyJson } from '../../base/json-text.ts'
import { LIMITS } from '../../base/limits.ts'
import { listOf } from '../fields.ts'
import { rankNodes } from '../order.ts'
import { choicesOf, type Graph, type GraphNode } from '../plan.ts'
import type { Place } from './place.ts'
import { TOO_MANY_LINKS } from './routes.ts'

/** A condition's rules, as a route that switches on the node's own output. */
function conditionRoute({ step }: GraphNode, graph: Graph): GraphNode['routes'] {
  if (step.body.type !== 'condition') return []
  const written = [...step.body.rules.map((rule) => rule.to), step.body.otherwise ?? 'end']
  const cases = written.map(
    (to) =>
      [typeof to === 'string' ? to : stringifyJson(to), listOf(to).filter((name) => graph.nodes.has(name))] as const,
  )
  return [
    {
      type: 'switch',
      path: step.path,
      value: (scope) => scope.output ?? null,
      source: 'output',
      cases: new Map(cases),
    },
  ]
}

/** Connects the nodes along their routes and ranks them. */
export function linkGraph(graph: Graph, place: Place): void {
  const { build } = place
  const nodes = [...graph.nodes.values()]
  let links = 0
  for (const node of nodes) {
    node.routes.push(...conditionRoute(node, graph))
    const jumps = node.step.recovery.flatMap((step) => (step.type === 'goto' ? step.node : []))
    const names = new Set([...node.routes.flatMap(choicesOf).flat(), ...jumps])
    node.next = [...names].flatMap((name) => graph.nodes.get(name) ?? [])
    for (const next of node.next) next.previous.push(node)
    links += node.next.length
  }
  // Edges were counted as they were built, but a condition's rules and `goto` also count toward the limit.
  if (links > LIMITS.links) place.at('edges').error(TOO_MANY_LINKS)
  build.isIncomplete ||= links > LIMITS.links
  if (build.isIncomplete) return

  const multiEntryLoops = rankNodes(nodes, new Set(graph.entry.flatMap(choicesOf).flat()))
  if (!multiEntryLoops) {
    place.at('edges').error(`loops are nested deeper than the limit of ${LIMITS.loopDepth}. Move some into a subgraph`)
    build.isIncomplete = true
    return
  }
  build.graphs.push({ graph, path: place.path })
  for (const [head, ...others] of multiEntryLoops) {
    const entries = others
      .slice(0, 20)
      .map(({ name }) => `"${name}"`)
      .join(', ')
    const message = `this loop is also entered at ${entries}. "${head?.name}" is its head, being listed first; list another first to change that`
    build.report.warn(head?.step.path ?? place.path, message)
  }
}
