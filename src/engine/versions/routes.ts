import { own } from '../../base/json.ts'
import { closure, nodesNamed } from '../../graph/check/flow.ts'
import { choicesOf, type Graph, type GraphNode } from '../../graph/plan.ts'
import { graphOf, workflowOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Branch, GraphTask } from '../records.ts'
import { canAct } from '../repeats.ts'
import { type Misfit, ofNode } from './misfit.ts'

// Whether the rest of a run's way through each graph makes sense under another version.

type Follow = (node: GraphNode) => GraphNode[]

const anyEdge: Follow = ({ next }) => next
// An edge back to the head of a loop is its author's way to ask for nodes to run again.
const forwardEdge: Follow = ({ next, rank }) => next.filter((node) => node.rank > rank)

/** The names of the nodes that may yet start, by way of these edges. */
function upcoming(graph: Graph, task: GraphTask, branches: Branch[], follow: Follow): Set<string> {
  const first = task.entered
    ? branches.flatMap(({ node, phase, jump }) =>
        phase === 'arrived' || jump ? nodesNamed(graph, [jump ?? node]) : nodesNamed(graph, [node]).flatMap(follow),
      )
    : nodesNamed(graph, graph.entry.flatMap(choicesOf).flat())
  return new Set(Array.from(closure(first, follow), ({ name }) => name))
}

function* misfitsIn(from: Machine, to: Machine, task: GraphTask): Generator<Misfit> {
  const [old, graph] = [graphOf(from, task), graphOf(to, task)]
  const branches = [...from.children<Branch>(task)]
  const here = branches.flatMap(({ node, jump }) => (jump ? [node, jump] : node))
  for (const { name, step } of nodesNamed(old, here))
    if (!graph.nodes.has(name)) yield ofNode(step, 'is where the run stands, and that version lacks it')

  const wasAhead = upcoming(old, task, branches, forwardEdge)
  for (const { name, step } of nodesNamed(graph, [...upcoming(graph, task, branches, forwardEdge)])) {
    if (own(task.visits, name) && !wasAhead.has(name) && canAct(to, step))
      yield ofNode(step, 'has already run, and comes later in that version, so it would act twice')
  }

  const reachable = upcoming(graph, task, branches, anyEdge)
  const isToCome = (name = '') => name === 'end' || here.includes(name) || reachable.has(name)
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
