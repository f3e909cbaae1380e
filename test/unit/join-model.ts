// A model of "The join rule" in docs/architecture.md. It shares no code with the compiler or the engine, and has no
// rule for waiting: it runs one node at a time, always the lowest in rank that a branch has reached.

/** `to` is taken if there is no test, or if the test holds for the number of writes that the branch has seen. */
export type Edge = { from: string; to: string[]; test?: { holds: (writes: number) => boolean }; otherwise?: string[] }
export type ModelGraph = { nodes: string[]; edges: Edge[] }

/** Each visit makes one write, named like `a#2` for the second visit of `a`. */
type Branch = { at: string; from: string; writes: string[] }

const targetsOf = ({ edges }: ModelGraph, node: string) =>
  edges.filter(({ from }) => from === node).flatMap(({ to, otherwise = [] }) => [...to, ...otherwise])

/** Whether `to` is `from`, or a path leads to it that stays within `nodes`. */
function reaches(graph: ModelGraph, nodes: string[], from: string, to: string): boolean {
  const reached = new Set([from])
  for (const node of reached) for (const next of targetsOf(graph, node)) if (nodes.includes(next)) reached.add(next)
  return reached.has(to)
}

/** The nodes from the lowest rank to the highest, and the loops found on the way. */
export function rank(graph: ModelGraph, nodes = graph.nodes, depth = 0) {
  const order: string[] = []
  const loops: { head: string; entries: string[]; depth: number }[] = []
  for (let left = nodes; left.length > 0; ) {
    const leads = (from: string, to: string) => reaches(graph, left, from, to)
    // The first listed node that nothing leads to, except from its own loop.
    const first = left.find((node) => left.every((other) => !leads(other, node) || leads(node, other)))
    const loop = left.filter((node) => leads(node, first))
    const outside = ['start', ...graph.nodes].filter((node) => !loop.includes(node))
    const entries = loop.filter((node) => outside.some((other) => targetsOf(graph, other).includes(node)))
    const [head] = entries
    const body = loop.filter((node) => node !== head)
    const inner = rank(graph, body, depth + 1)
    order.push(head, ...inner.order)
    if (body.length > 0) loops.push({ head, entries, depth }, ...inner.loops)
    left = left.filter((node) => !loop.includes(node))
  }
  return { order, loops }
}

/** Gives the writes that each visit of each node saw, the run's final writes, and the node of each join. */
export function interpret(graph: ModelGraph) {
  const { order } = rank(graph)
  const seen: Record<string, string[][]> = {}
  let branches: Branch[] = []
  const joins: string[] = []

  function leave(from: string, writes: string[]) {
    const targets = graph.edges
      .filter((edge) => edge.from === from)
      .flatMap(({ to, test, otherwise = [] }) => (!test || test.holds(writes.length) ? to : otherwise))
      // Beside another target, `end` makes no branch of its own.
      .filter((target) => target !== 'end')
    for (const at of new Set(targets.length > 0 ? targets : ['end'])) branches.push({ at, from, writes })
  }

  function merge(node: string): string[] {
    const arrived = branches.filter(({ at }) => at === node)
    branches = branches.filter(({ at }) => at !== node)
    if (arrived.length > 1) joins.push(node)
    // The sort is stable, so branches from one node stay in the order of its visits.
    arrived.sort((a, b) => graph.nodes.indexOf(a.from) - graph.nodes.indexOf(b.from))
    return [...new Set(arrived.flatMap(({ writes }) => writes))]
  }

  leave('start', [])
  for (;;) {
    const node = order.find((name) => branches.some(({ at }) => at === name))
    if (!node) return { seen, joins: [...joins], final: merge('end') }
    const writes = merge(node)
    seen[node] = [...(seen[node] ?? []), writes]
    leave(node, [...writes, `${node}#${seen[node].length}`])
  }
}
