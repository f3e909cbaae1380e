import type { Path, Report } from '../../base/issue.ts'
import type { Build, EnclosingGraph } from '../build/place.ts'
import { reaching } from '../order.ts'
import { choicesOf, type Graph, type GraphNode } from '../plan.ts'

export const nodesNamed = (graph: Graph, names: string[]): GraphNode[] =>
  names.flatMap((name) => graph.nodes.get(name) ?? [])

/** The given nodes, and all that `follow` leads to from them. */
export function closure(from: GraphNode[], follow: (node: GraphNode) => GraphNode[]): Set<GraphNode> {
  const found = new Set(from)
  for (const node of found) for (const next of follow(node)) found.add(next)
  return found
}

export function checkReachable(graph: Graph, path: Path, report: Report): void {
  if (graph.entry.length === 0) {
    const [first = 'end'] = graph.nodes.keys()
    report.error([...path, 'edges'], `no edge leaves start. Add { from: start, to: ${first} }`)
    return
  }
  const reached = closure(nodesNamed(graph, graph.entry.flatMap(choicesOf).flat()), (node) => node.next)
  for (const node of graph.nodes.values()) {
    if (!reached.has(node))
      report.error(node.step.path, `"${node.name}" is unreachable from start. Add an edge to it, or remove it`)
  }
}

/** Reports each read of `outputs.x`, `governance.x` or `memory.x` at a place where node `x` cannot have run yet. */
export function checkResultReads({ resultReads, report, isIncomplete }: Build): void {
  const upstream = new Map<GraphNode, Uint8Array>()
  function canSee({ graph, node, finished }: EnclosingGraph, name: string): boolean {
    const [source, reader] = [graph.nodes.get(name), graph.nodes.get(node ?? '')]
    if (!source || !reader) return source !== undefined && node === 'end'
    if ((finished && source === reader) || source.next.includes(reader)) return true
    const marked = upstream.get(reader) ?? reaching([reader], graph.nodes.size)
    upstream.set(reader, marked)
    return marked[source.rank] === 1
  }

  for (const { path, root, node, enclosingGraphs } of resultReads) {
    const owner = enclosingGraphs.find(({ names }) => names.has(node))
    if (!owner)
      report.unknown(
        path,
        'node',
        node,
        enclosingGraphs.flatMap(({ names }) => [...names]),
      )
    else if (
      isIncomplete ||
      enclosingGraphs.some((enclosing) => canSee(enclosing, node) || (root === 'memory' && enclosing.node === node))
    )
      continue
    else if (owner.node === node)
      report.error(
        path,
        `${root}.${node} cannot be upstream of "${node}" itself, which is in no loop. Use \`output\` in its \`set\` and edges`,
      )
    else
      report.error(
        path,
        `${root}.${node} cannot be upstream of here: no edge leads from "${node}" to "${owner.node ?? 'start'}". Add one, or read a node that is`,
      )
  }
}
