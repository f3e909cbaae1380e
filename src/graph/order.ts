import { LIMITS } from '../base/limits.ts'
import type { Graph, GraphNode } from './plan.ts'

/** Tarjan's strongly connected components of the graph that `members` induce. */
function components(members: GraphNode[]): GraphNode[][] {
  const open = new Set(members)
  const depth = new Map<GraphNode, number>()
  const stack: GraphNode[] = []
  const found: GraphNode[][] = []
  function visit(node: GraphNode): number {
    const mine = stack.push(node) - 1
    depth.set(node, mine)
    let lowest = mine
    for (const next of node.next) if (open.has(next)) lowest = Math.min(lowest, depth.get(next) ?? visit(next))
    if (lowest === mine) {
      const component = stack.splice(mine)
      for (const member of component) open.delete(member)
      found.push(component.sort((a, b) => a.index - b.index))
    }
    return lowest
  }
  for (const node of members) if (!depth.has(node)) visit(node)
  return found
}

/** Components in an order in which edges lead forward. Listing order breaks ties. */
function sorted(members: GraphNode[]): GraphNode[][] {
  const groups = components(members).map((nodes) => ({ nodes, first: nodes[0]?.index ?? 0, unmet: 0 }))
  const groupOf = new Map(groups.flatMap((group) => group.nodes.map((node) => [node, group] as const)))
  const following = (group: (typeof groups)[number]) =>
    group.nodes.flatMap((node) => node.next.flatMap((next) => groupOf.get(next) ?? [])).filter((next) => next !== group)
  for (const group of groups) for (const next of following(group)) next.unmet++

  const lastFirst = (a: { first: number }, b: { first: number }) => b.first - a.first
  const ready = groups.filter((group) => group.unmet === 0).sort(lastFirst)
  const order: GraphNode[][] = []
  for (let group = ready.pop(); group; group = ready.pop()) {
    order.push(group.nodes)
    const freed = following(group).filter((next) => --next.unmet === 0)
    if (freed.length > 0 && ready.push(...freed)) ready.sort(lastFirst)
  }
  return order
}

/**
 * Sets each node's `rank`. A loop's entry nodes are those where it can be entered: from a node outside it, or because
 * the graph starts there (`startNames`). The first of them is the loop's head. A loop's nodes get consecutive ranks,
 * with the head's the lowest. Every edge leads to a higher rank, except an edge back to a loop's head.
 *
 * Returns the entry nodes of each loop that has several, head first, or undefined if loops nest too deeply.
 */
export function rankNodes(nodes: GraphNode[], startNames: ReadonlySet<string>): GraphNode[][] | undefined {
  const multiEntryLoops: GraphNode[][] = []
  let rank = 0
  function place(members: GraphNode[], depth: number): boolean {
    if (depth > LIMITS.loopDepth) return false
    return sorted(members).every((loop) => {
      const inside = new Set(loop)
      const entryNodes = loop.filter(
        (node) => startNames.has(node.name) || node.previous.some((other) => !inside.has(other)),
      )
      const head = entryNodes[0] ?? loop[0]
      if (head) head.rank = rank++
      if (entryNodes.length > 1) multiEntryLoops.push(entryNodes)
      const rest = loop.filter((node) => node !== head)
      return rest.length === 0 || place(rest, depth + 1)
    })
  }
  return place(nodes, 0) ? multiEntryLoops : undefined
}

/** Marks, by rank, the nodes that can reach one of `targets` through nodes ranked below `ceiling`. */
export function reaching(targets: GraphNode[], ceiling: number): Uint8Array {
  const marked = new Uint8Array(ceiling)
  const pending = [...targets]
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const source of node.previous) {
      if (source.rank >= ceiling || marked[source.rank]) continue
      marked[source.rank] = 1
      pending.push(source)
    }
  }
  return marked
}

const awaitedBy = new WeakMap<GraphNode, Uint8Array>()

/**
 * The join rule: `node` does not start while a branch is at a node for which this is true.
 *
 * Only lower ranks are ever awaited, so the lowest branch can always move and nothing deadlocks. A run therefore does
 * what it would do if it always took the lowest branch first, whatever order its calls finish in.
 */
export function awaits(graph: Graph, node: GraphNode, other: GraphNode): boolean {
  if (other.rank >= node.rank) return false
  let marked = awaitedBy.get(node)
  if (!marked) {
    // If `node` has an edge back to a loop's head, every node ranked from that head up to `node` may run again. So
    // `node` also waits for branches that are at any of those nodes, or that can still reach one.
    const lowest = Math.min(node.rank, ...node.next.map((next) => next.rank))
    const spanned =
      lowest < node.rank ? [...graph.nodes.values()].filter(({ rank }) => rank >= lowest && rank <= node.rank) : [node]
    marked = reaching(spanned, node.rank).fill(1, lowest)
    awaitedBy.set(node, marked)
  }
  return marked[other.rank] === 1
}
