import { Failure, type RunError } from '../../base/failure.ts'
import { formatPath, quote } from '../../base/issue.ts'
import { own, toText } from '../../base/json.ts'
import { exceeded, LIMITS } from '../../base/limits.ts'
import { checkSize } from '../../base/size.ts'
import { awaits } from '../../graph/order.ts'
import type { Graph, GraphNode, Route } from '../../graph/plan.ts'
import type { Scope } from '../../graph/template.ts'
import { graphOf, scopeOf, sourceAt, viewOf, workflowOf } from '../context.ts'
import { completeRun, raise } from '../ending.ts'
import type { Behaviour, Machine } from '../machine.ts'
import { type Branch, type GraphTask, ROOT } from '../records.ts'
import { extendLog, foldIntoGraph, join } from './branches.ts'
import { stopIfOwingTooMuch } from './unwind.ts'

function follow(m: Machine, route: Route, scope: Scope): string[] {
  if (route.type === 'always') return route.to
  if (route.type === 'if') return m.test(route.test, scope, route.path) ? route.to : route.otherwise
  const value = toText(m.evaluate(route.value, scope))
  const to = route.cases.get(value) ?? route.otherwise
  if (to) return to
  throw new Failure('no_route', `${formatPath(route.path)}: no case matches ${quote(value)}. Add one, or a \`default\``)
}

/** Each node that the routes lead to, once. A branch with nowhere to go ends. */
function destinations(m: Machine, routes: Route[], scope: Scope): string[] {
  const names =
    routes.length === 1 && routes[0]
      ? follow(m, routes[0], scope)
      : [...new Set(routes.flatMap((route) => follow(m, route, scope)))]
  return names.length > 0 ? names : ['end']
}

/**
 * Runs `act`, and names `node` in any `Failure` that it throws. Routing and joining fail the graph, not a visit, so
 * their errors would otherwise name no node.
 */
function at<T>(node: string, act: () => T): T {
  try {
    return act()
  } catch (thrown) {
    if (thrown instanceof Failure) thrown.error.node ??= node
    throw thrown
  }
}

function enter(m: Machine, task: GraphTask, graph: Graph) {
  const scope = scopeOf(m, task)
  const error = task.own ? undefined : ((scope.error ?? undefined) as RunError | undefined)
  for (const node of destinations(m, graph.entry, scope)) {
    m.add({ kind: 'branch', parent: task.id, node, phase: 'arrived', from: ['start', 0], log: [], error })
  }
  m.update(task, { entered: true })
}

function leave(m: Machine, task: GraphTask, branch: Branch, node: GraphNode) {
  const view = viewOf(m, branch)
  const { jump } = branch
  const scope = () => ({ ...scopeOf(m, branch, view), output: view.outputs[node.name] })
  const [first, ...others] = jump ? [jump] : at(node.name, () => destinations(m, node.routes, scope()))
  const from: Branch['from'] = [node.name, own(task.visits, node.name) ?? 0]
  m.update(branch, { node: first, phase: 'arrived', from, jump: undefined })
  for (const other of others) {
    const { log, error } = branch
    m.views.set(
      m.add({ kind: 'branch', parent: task.id, node: other, phase: 'arrived', from, log: [...log], error }),
      view,
    )
  }
}

function start(m: Machine, task: GraphTask, node: GraphNode, arrivals: Branch[]) {
  const { limits } = workflowOf(m, task)
  const count = (own(task.visits, node.name) ?? 0) + 1
  const branch = at(node.name, () => {
    if (count <= limits.visits) return join(m, arrivals)
    throw exceeded(
      'visits',
      limits.visits,
      `"${node.name}" would start more than the limit of ${limits.visits} visits. End the loop sooner, or raise limits.visits`,
    )
  })
  m.update(task, { visits: { ...task.visits, [node.name]: count } })
  m.update(branch, { phase: 'running' })
  const holder = m.task(task.parent)
  const path = holder ? `${sourceAt(m, holder).path}/${node.name}` : node.name
  m.spawn({ kind: 'visit', parent: branch.id, step: node.step.key, name: node.name, path, phase: 'ready', attempt: 1 })
}

function startReady(m: Machine, task: GraphTask, graph: Graph, branches: Branch[]) {
  const occupied = Map.groupBy(branches, (branch) => graph.nodes.get(branch.node))
  const nodes = [...occupied.keys()].filter((node) => node !== undefined).sort((a, b) => a.rank - b.rank)
  for (const node of nodes) {
    const arrivals = occupied.get(node) ?? []
    if (arrivals.some(({ phase }) => phase !== 'arrived') || nodes.some((other) => awaits(graph, node, other))) continue
    start(m, task, node, arrivals)
  }
}

function end(m: Machine, task: GraphTask, graph: Graph, branches: Branch[]) {
  const branch = join(m, branches)
  foldIntoGraph(m, task, branch)
  const output = graph.output && m.evaluate(graph.output, scopeOf(m, branch))
  if (output !== undefined) checkSize(output, 'the output', LIMITS.runBytes)
  if (task.id === ROOT) completeRun(m, task, output)
  else {
    const writes = task.own ? [] : task.log.filter(({ slice }) => slice === 'state')
    m.finish(task, { output: output === undefined ? viewOf(m, task).state : output, writes })
  }
}

export const graph: Behaviour<GraphTask> = {
  // Each helper below changes records only after its last chance to throw. So a retried run resumes at the same failure
  // and redoes no work.
  step(m, task) {
    const graph = graphOf(m, task)
    if (!task.entered) enter(m, task, graph)
    const children = m.children<Branch>(task)
    for (const branch of children) {
      const node = branch.phase === 'leaving' && graph.nodes.get(branch.node)
      if (!node) continue
      if (children.size === 1) foldIntoGraph(m, task, branch)
      leave(m, task, branch, node)
    }
    const branches = [...children]
    m.work += branches.length / 20
    if (branches.every(({ node }) => node === 'end')) end(m, task, graph, branches)
    else if (!stopIfOwingTooMuch(m, task)) startReady(m, task, graph, branches)
  },
}

export const branch: Behaviour<Branch> = {
  onChild(m, branch, _visit, outcome) {
    const graph = m.get(branch.parent, 'graph')
    if ('error' in outcome) return raise(m, graph, outcome.error)
    extendLog(m, branch, outcome.writes ?? [])
    m.update(branch, { phase: 'leaving', error: outcome.handled, jump: outcome.jump })
    m.wake(graph)
  },
}
