import type { Graph, GraphNode, Route } from '../../graph/plan.ts'

export interface Arrow {
  from: string
  to: string
  label?: string
  /** The edge is a `goto` of `on_failure`. */
  isGoto: boolean
  /** The edge goes back to the start of a loop. */
  isBack: boolean
}

type Exit = [label: string | undefined, to: string[]]

function exitsOfRoute(route: Route): Exit[] {
  if (route.type === 'always') return [[undefined, route.to]]
  const chosen: Exit[] = route.type === 'if' ? [[route.source, route.to]] : [...route.cases]
  return route.otherwise ? [...chosen, [route.type === 'if' ? 'else' : 'default', route.otherwise]] : chosen
}

function exitsOfNode({ routes, step: { body } }: GraphNode): Exit[] {
  if (body.type === 'condition') {
    const rules = [...body.rules, ...(body.otherwise ? [{ source: 'else', to: body.otherwise }] : [])]
    return rules.map(({ source, to }) => [source, [to].flat()])
  }
  return routes.length === 0 && body.type !== 'fail' ? [[undefined, []]] : routes.flatMap(exitsOfRoute)
}

/** A graph's edges between node names, `start` and `end`. Those with the same ends become one. */
export function arrowsOf(graph: Graph): Arrow[] {
  const arrows = new Map<string, Arrow>()
  const rank = (name: string) => graph.nodes.get(name)?.rank ?? (name === 'start' ? -Infinity : Infinity)
  function add(from: string, [label, targets]: Exit, isGoto = false) {
    for (const to of targets.length > 0 ? targets : ['end']) {
      const same = arrows.get(`${from} ${to}`)
      arrows.set(`${from} ${to}`, {
        from,
        to,
        label: same ? `${same.label ?? 'always'}, ${label ?? 'always'}` : label,
        isGoto: isGoto && (same?.isGoto ?? true),
        isBack: rank(to) <= rank(from),
      })
    }
  }
  for (const exit of graph.entry.flatMap(exitsOfRoute)) add('start', exit)
  for (const node of graph.nodes.values()) {
    for (const exit of exitsOfNode(node)) add(node.name, exit)
    for (const link of node.step.recovery) if (link.type === 'goto') add(node.name, ['on failure', [link.node]], true)
  }
  return [...arrows.values()]
}
