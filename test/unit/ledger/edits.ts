import { compile, loadPlan } from '../../../src/graph/compile.ts'
import { seeded } from '../simulation.ts'

// Other versions of a random workflow. An edit asks for a new effect only by giving it a new `id`, so under any version
// that the engine accepts, the ledger's rules hold as before.

const VERSIONS_AFTER_EACH = 3
const MAX_EDITS = 3

/** Every node below a part of a definition, apart from compensations. */
function nodesIn({ nodes = {}, branches = {}, each, on_failure: steps }) {
  const fallbacks = Array.isArray(steps) ? steps.map(({ fallback }) => fallback) : []
  const below = [...Object.values(nodes), ...Object.values(branches), each, ...fallbacks].filter(Boolean)
  return below.flatMap((node) => [node, ...nodesIn(node)])
}

const labelOf = (node) => /'\/(l\d+)' }$/.exec(node?.with?.id ?? '')?.[1]

/** A payment for business of its own, in the place of the business that `node` is for. */
const paymentLike = (node, mark) => ({
  type: 'compute',
  protocol: 'pay',
  with: { id: node.with.id.replace(/' }$/, `${mark}' }`) },
})

function rename(graph, name, to) {
  graph.nodes[to] = graph.nodes[name]
  delete graph.nodes[name]
  for (const edge of graph.edges) for (const end of ['from', 'to']) if (edge[end] === name) edge[end] = to
}

/** Each changes a `node` anywhere, or the node `name` of a `graph`, or leaves the definition as it is. */
const EDITS = {
  timeout({ node }) {
    node.timeout = node.timeout ? undefined : '25s'
  },
  limits({ main, random }) {
    main.limits = { concurrency: random.pick([1, 2, 1000]), duration: random.pick([undefined, '1m']) }
  },
  mend({ node }) {
    Object.assign(node, { set: undefined, governance: undefined })
  },
  protocol({ node, random }) {
    if (node.type === 'compute' && node.protocol !== 'look') node.protocol = random.pick(['pay_elsewhere', 'put'])
  },
  child({ node, random }) {
    if (node.type !== 'run') return
    Object.assign(node, random.pick([{ detach: !node.detach, timeout: undefined }, { workflow: 'child0' }]))
  },
  join({ node, random }) {
    if (node.join) Object.assign(node, random.pick([{ join: 'any' }, { join: 'all' }, { concurrency: 1 }]))
  },
  addRetry({ node, facts }) {
    node.on_failure = [{ retry: 1 }, ...(node.on_failure ?? [])]
    facts.edited.add(labelOf(node))
  },
  addFallback({ node, facts }) {
    if (!labelOf(node)) return
    const fallback = { type: 'compute', protocol: 'pay_elsewhere', with: { id: node.with.id } }
    node.on_failure = [{ fallback }, ...(node.on_failure ?? [])]
    facts.edited.add(labelOf(node))
  },
  dropStep({ node }) {
    node.on_failure = node.on_failure?.slice(1)
  },
  dropCompensation({ node, facts }) {
    const { with: sent, data } = node.compensate ?? {}
    facts.uncompensated.add(labelOf({ with: sent ?? data }))
    node.compensate = undefined
  },
  insert({ graph, name, mark }) {
    const node = graph.nodes[name]
    graph.nodes[mark] = labelOf(node) ? paymentLike(node, mark) : { type: 'transform', value: 1 }
    for (const edge of graph.edges) if (edge.from === name) edge.from = mark
    graph.edges.push({ from: name, to: mark })
  },
  remove({ graph, name }) {
    const { from } = graph.edges.find(({ to }) => to === name) ?? {}
    delete graph.nodes[name]
    graph.edges = graph.edges.filter(({ to }) => to !== name)
    for (const edge of graph.edges) if (edge.from === name) edge.from = from
  },
  replace({ graph, name, mark, random, facts }) {
    const node = graph.nodes[name]
    if (!labelOf(node)) return
    facts.uncompensated.add(labelOf(node))
    graph.nodes[name] = paymentLike(node, mark)
    if (random.chance(0.5)) rename(graph, name, mark)
  },
  move({ graph, name, random }) {
    const edge = graph.edges.find(({ to }) => to === name)
    const from = random.pick(['start', ...Object.keys(graph.nodes)])
    if (edge && from !== name) edge.from = from
  },
}

function edited(workflow, seed) {
  const random = seeded(seed)
  const edits = workflow.edits ?? []
  for (;;) {
    const copy = JSON.parse(JSON.stringify(workflow.bundle))
    const { edited, uncompensated } = workflow.facts
    const facts = { ...workflow.facts, edited: new Set(edited), uncompensated: new Set(uncompensated) }
    const { errand: _, ...definitions } = copy.workflows
    // The nodes that make the main loop stay as they are.
    const isLoop = (graph) => graph.nodes?.again !== undefined
    const tops = Object.values(definitions).map((graph) => (isLoop(graph) ? graph.nodes.work : graph))
    const nodes = tops.flatMap(nodesIn)
    const graph = random.pick([...tops, ...nodes].filter((holder) => holder.nodes))
    const [kind, name] = [random.pick(Object.keys(EDITS)), random.pick(Object.keys(graph.nodes))]
    // Runs often stand at a node with a fallback, and few nodes have one.
    const withFallbacks = nodes.filter(({ on_failure: steps }) => steps?.some((step) => step.fallback))
    const node = (random.chance(0.4) && random.pick(withFallbacks)) || (random.pick(nodes) ?? {})
    const mark = `x${edits.length}`
    if (name) EDITS[kind]({ main: definitions.test, node, graph, name, mark, facts, random })
    const text = JSON.stringify(copy)
    const bundle = JSON.parse(text)
    if (text === JSON.stringify(workflow.bundle) || !Object.values(bundle.workflows).every((one) => compile(one).ok))
      continue
    const { children } = workflow
    return { plan: loadPlan(bundle), bundle, facts, children, edits: [...edits, kind], editSeed: random.below(2 ** 30) }
  }
}

/** One of a few versions that differ from this one by an edit. They are kept, since compiling is slow. */
export function versionAfter(workflow, random) {
  if (workflow.edits?.length >= MAX_EDITS) return undefined
  const index = random.below(workflow.edits ? 1 : VERSIONS_AFTER_EACH)
  workflow.versions ??= []
  workflow.versions[index] ??= edited(workflow, workflow.editSeed + index)
  return workflow.versions[index]
}
