import { describe, expect, it } from 'vitest'
import { hasEnded } from '../../src/engine/records.ts'
import { compile, loadPlan } from '../../src/graph/compile.ts'
import { interpret, rank } from './join-model.ts'
import { Simulation, seeded } from './simulation.ts'

const GRAPHS = Number(process.env.PROPERTY_GRAPHS ?? 100)
// Rare graphs whose result depends on how ties in rank are broken.
const RARE_SEEDS = [179, 295, 401, 806]

const fewerThan = (count) => ({ text: `size(state.writes) < ${count}`, holds: (writes) => writes < count })
const multipleOf = (count) => ({ text: `size(state.writes) % ${count} == 0`, holds: (writes) => writes % count === 0 })

/** Every edge to an earlier name is taken only while there are few writes, so every run ends. */
function randomGraph(random) {
  const names = [...'abcdefgh'].slice(0, 3 + random.below(6))
  const after = (index) => random.pick([...names.slice(index + 1), 'end'])
  const edges = names.map((to, index) => ({
    from: random.pick(['start', ...names.slice(0, index), ...names.slice(0, index).slice(-2)]),
    to: [to],
  }))
  for (let count = random.below(names.length); count > 0; count--) {
    const index = random.below(names.length)
    edges.push({ from: names[index], to: [after(index)] })
  }
  for (const edge of edges) {
    if (edge.from === 'start' || random.chance(0.75)) continue
    edge.test = multipleOf(2 + random.below(2))
    if (random.chance(0.5)) edge.otherwise = [after(names.indexOf(edge.from))]
  }
  for (let count = random.below(4); count > 0; count--) {
    const index = 1 + random.below(names.length - 1)
    const from = names[index]
    // Often the node's other edges become the way out of the loop, since most forks inside a loop are refused.
    const exits = random.chance(0.7) ? edges.filter((edge) => edge.from === from && !edge.test) : []
    for (const exit of exits) edges.splice(edges.indexOf(exit), 1)
    const otherwise = [...new Set([...exits.flatMap(({ to }) => to), after(index)])]
    edges.push({ from, to: [names[random.below(index + 1)]], test: fewerThan(4 + random.below(14)), otherwise })
  }
  const shuffled = names.map((name) => [random.below(1000), name]).sort(([a], [b]) => a - b)
  return { nodes: shuffled.map(([, name]) => name), edges }
}

/** Each node makes a call that shows what it sees, and writes the call's result. */
function workflowOf({ nodes, edges }) {
  const node = (name) => ({
    type: 'compute',
    protocol: 'visit',
    with: { name, writes: '${ state.writes }' },
    set: { writes: '${ output }' },
  })
  return {
    name: 'test',
    state: { writes: { reducer: 'append' } },
    nodes: Object.fromEntries(nodes.map((name) => [name, node(name)])),
    edges: edges.map(({ from, to, test, otherwise }) => ({
      from,
      to,
      ...(test && { if: test.text }),
      ...(otherwise && { else: otherwise }),
    })),
    output: { writes: '${ state.writes }', outputs: '${ outputs }' },
  }
}

/** Runs a workflow in the engine. `choose` picks the next call to finish from those in flight, oldest first. */
function runEngine(workflow, choose) {
  const protocols = { visit: { name: 'visit', http: { url: 'http://127.0.0.1/' } } }
  const simulation = new Simulation(loadPlan({ main: 'test', workflows: { test: workflow }, protocols, roles: {} }))
  const seen = {}
  simulation.tell({ type: 'start' })
  while (!hasEnded(simulation.machine.header.status)) {
    expect(simulation.calls.size, 'the run is stuck').toBeGreaterThan(0)
    const { call, input } = choose([...simulation.calls.values()])
    seen[input.name] = [...(seen[input.name] ?? []), input.writes]
    simulation.tell({ type: 'result', call, result: { output: `${input.name}#${seen[input.name].length}` } })
  }
  return { seen, output: simulation.run.output }
}

describe('the model of the join rule', () => {
  const edge = (from, to, test?, otherwise?) => ({ from, to: [...to], test, otherwise })

  it('merges uneven branches once, in the order of nodes', () => {
    const edges = [edge('start', 'ca'), edge('a', 'b'), edge('b', 'd'), edge('c', 'd')]
    expect(interpret({ nodes: [...'abcd'], edges }).seen.d).toEqual([['a#1', 'b#1', 'c#1']])
    expect(interpret({ nodes: [...'cabd'], edges }).seen.d).toEqual([['c#1', 'a#1', 'b#1']])
  })

  it('begins a loop that has two entries at the one listed first', () => {
    const edges = [edge('start', 'ab'), edge('a', 'b', fewerThan(3)), edge('b', 'a', fewerThan(3))]
    expect(interpret({ nodes: [...'ab'], edges }).final).toEqual(['a#1', 'b#1', 'a#2'])
    expect(interpret({ nodes: [...'ba'], edges }).final).toEqual(['b#1', 'a#1', 'b#2'])
  })
})

const repeatedLoops = (graph, { seen }) => rank(graph).loops.filter(({ head }) => seen[head]?.length > 1)
const SHAPES = {
  'a join': (_, { joins }) => joins.length > 0,
  'a join in a loop': (_, { joins }) => new Set(joins).size < joins.length,
  'nested loops': (graph, run) => repeatedLoops(graph, run).some(({ depth }) => depth > 0),
  'a loop with several entries': (graph, run) => repeatedLoops(graph, run).some(({ entries }) => entries.length > 1),
}

describe('the engine agrees with the model on what every visit sees, whichever call finishes first,', () => {
  it.each(Object.keys(SHAPES))('in random graphs with %s', (shape) => {
    for (const seed of [...Array(GRAPHS).keys(), ...RARE_SEEDS]) {
      const random = seeded(seed)
      let graph = randomGraph(random)
      while (!SHAPES[shape](graph, interpret(graph)) || !compile(workflowOf(graph)).ok) graph = randomGraph(random)
      const workflow = workflowOf(graph)

      const { seen, final } = interpret(graph)
      const outputs = Object.fromEntries(final.map((write) => [write.split('#')[0], write]))
      const where = `seed ${seed}: ${graph.nodes} ${JSON.stringify(workflow.edges)}`
      for (const choose of [random.pick, (calls) => calls[0], (calls) => calls.at(-1)]) {
        expect(runEngine(workflow, choose), where).toEqual({ seen, output: { writes: final, outputs } })
      }
    }
  })
})
