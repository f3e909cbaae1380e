import { own } from '../../base/json.ts'
import { closure, nodesNamed } from '../../graph/check/flow.ts'
import { choicesOf, type Graph, type GraphNode } from '../../graph/plan.ts'
import { graphOf, workflowOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Branch, GraphTask } from '../records.ts'
import { canAct } from '../repeats.ts'
import { type Misfit, ofNode } from './misfit.ts'

// Whether the rest of a run's way through each graph makes sense under another version.

const onwardFrom = (nodes: GraphNode[]) => closure(nodes, ({ next }) => next)

/** The nodes that may yet start. */
function upcoming(graph: Graph, task: GraphTask, branches: Branch[]): Set<GraphNode> {
  if (!task.entered) return onwardFrom(nodesNamed(graph, graph.entry.flatMap(choicesOf).flat()))
  return onwardFrom(
    branches.flatMap(({ node, phase, jump }) =>
      phase === 'arrived' || jump ? nodesNamed(graph, [jump ?? node]) : (graph.nodes.get(node)?.next ?? []),
    ),
  )
}

function* misfitsIn(from: Machine, to: Machine, task: GraphTask): Generator<Misfit> {
  const [old, graph] = [graphOf(from, task), graphOf(to, task)]
  const branches = [...from.children<Branch>(task)]
  const here = branches.flatMap(({ node, jump }) => (jump ? [node, jump] : node))
  for (const { name, step } of nodesNamed(old, here))
    if (!graph.nodes.has(name)) yield ofNode(step, 'is where the run stands, and that version lacks it')

  const wasAhead = new Set(Array.from(upcoming(old, task, branches), ({ name }) => name))
  const ahead = upcoming(graph, task, branches)
  // A finished node that leads back here is in a loop, which its author means to run again.
  const behind = closure(nodesNamed(graph, here), ({ previous }) => previous)
  for (const node of ahead) {
    if (own(task.visits, node.name) && !wasAhead.has(node.name) && !behind.has(node) && canAct(to, node.step))
      yield ofNode(node.step, 'has already run, and comes later in that version, so it would act twice')
  }

  const isToCome = (name = '') => name === 'end' || here.includes(name) || ahead.has(graph.nodes.get(name) as GraphNode)
  const reads = workflowOf(to, task).resultReads.filter(
    (read) => read.graph === graph && !old.nodes.has(read.node) && !isToCome(read.node) && isToCome(read.reader),
  )
  for (const { node, reader } of reads) {
    const [skipped] = nodesNamed(graph, [node])
    if (skipped && !reads.some((read) => read.isOptional && read.node === node && read.reader === reader))
      yield ofNode(
        skipped.step,
        `was added behind the run and will not run, yet "${reader}" needs its result. Read that as outputs.?${node}`,
      )
  }
}

export function* routeMisfits(from: Machine, to: Machine): Generator<Misfit> {
  for (const task of from.all('graph')) yield* misfitsIn(from, to, task)
}
