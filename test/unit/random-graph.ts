import { compile, loadPlan } from '../../src/graph/compile.ts'

const protocol = (name, idempotent) => ({ name, idempotent, http: { url: 'http://127.0.0.1/' } })
const PROTOCOLS = {
  echo: { ...protocol('echo', true), read_only: true },
  flaky: protocol('flaky', true),
  pay: protocol('pay', false),
  undo: protocol('undo', true),
  gated: { ...protocol('gated', true), approval: true },
}

const ROLES = { worker: { name: 'worker', instructions: 'Work.', tools: ['echo', 'gated'], workflows: ['errand'] } }
const errand = (call) => ({
  name: 'errand',
  nodes: { first: call, second: { type: 'compute', protocol: 'flaky', with: '${ input }' } },
  edges: [
    { from: 'start', to: 'first' },
    { from: 'first', to: 'second' },
  ],
})
const PAYMENT = { type: 'compute', protocol: 'pay', compensate: { type: 'compute', protocol: 'undo' } }

const STATE = {
  trail: { reducer: 'append' },
  count: { reducer: 'sum' },
  seen: { reducer: 'union' },
  last: { reducer: 'merge' },
  digest: { reducer: '(current * 31 + update) % 1000003', default: 1 },
  scratch: { reducer: 'append' },
  owner: {},
}

// Each node records what it saw, so that seeing one write too many or too few changes the result.
const SIGHT = '${ (state.digest + size(state.trail) * 7 + size(state.scratch) * 3 + size(outputs) * 11) % 997 }'

/**
 * `features` adds `failures` (and waits), which keep a run's result fixed, and `races`, which do not.
 * With `unsettled`, no join takes a failure for a result.
 */
function generator(random, features, workflows) {
  let labels = 0

  function body(depth) {
    const kinds = ['transform', 'call', 'call', 'call']
    if (depth < 2) kinds.push('parallel', 'map', 'inline', 'workflow')
    if (features.failures) kinds.push('flaky', 'flaky', 'human', 'sleep')
    if (features.races) kinds.push('pay', 'signal')
    if (features.agents) kinds.push('agent', 'agent', 'team')
    const join = () =>
      random.pick(['all', 'all', features.unsettled ? 'all' : 'settled', ...(features.races ? ['any', 'any', 2] : [])])
    const concurrency = () => random.pick([undefined, 1, 2])
    const kind = random.pick(kinds)
    const call = (name) => ({ type: 'compute', protocol: name, with: { label: `l${labels}`, sight: SIGHT } })
    if (kind === 'transform') return { type: 'transform', value: SIGHT }
    if (kind === 'call') return call('echo')
    if (kind === 'pay') return { ...call('pay'), ...PAYMENT }
    const goal = `g${labels} ${SIGHT}`
    if (kind === 'agent') return { type: 'agent', role: 'worker', goal, tool_budget: random.below(5) }
    if (kind === 'team') {
      const turns = random.pick(['round_robin', 'selector', 'handoff'])
      const members = ['ann', 'bob'].map((name) => ({ name, role: 'worker', tool_budget: 2 }))
      return { type: 'team', members, goal, turns, max_turns: 1 + random.below(3) }
    }
    if (kind === 'human') return { type: 'human', prompt: `q${labels} ${SIGHT}` }
    if (kind === 'sleep') return { type: 'wait', for: `${1 + random.below(50)}s` }
    if (kind === 'signal') {
      return {
        type: 'wait',
        signal: 'go',
        ...random.pick([{}, { timeout: '20s', on_failure: [{ use: 0 }] }, { collect: { for: '9s', max: 2 } }]),
      }
    }
    if (kind === 'flaky') {
      const last = random.pick([
        [{ use: '${ error.code }' }],
        ['echo'],
        [{ fallback: { type: 'transform', value: SIGHT } }],
        ['escalate'],
        [],
      ])
      return { ...call('flaky'), on_failure: [{ retry: random.below(2) }, ...last] }
    }
    if (kind === 'parallel')
      return {
        type: 'parallel',
        branches: { a: node(depth + 1), b: node(depth + 1) },
        join: join(),
        concurrency: concurrency(),
      }
    if (kind === 'map')
      return {
        type: 'map',
        over: [1, 2, 3].slice(random.below(4)),
        each: node(depth + 1),
        join: join(),
        concurrency: concurrency(),
      }
    if (kind === 'inline') return { type: 'subgraph', ...graph(depth + 1, 3), output: SIGHT }
    const name = `w${labels}`
    workflows[name] = { name, state: STATE, ...graph(depth + 1, 3), output: '${ state.digest }' }
    return { type: 'subgraph', workflow: name }
  }

  function node(depth) {
    const label = `l${++labels}`
    const set = {
      trail: label,
      count: 1,
      seen: SIGHT,
      last: { by: label, [label]: '${ output }' },
      digest: SIGHT,
      scratch: label,
    }
    if (random.chance(0.03)) set.owner = label
    return { ...body(depth), set, ...(random.chance(0.1) && { reset: ['scratch'] }) }
  }

  function graph(depth, most) {
    const names = Array.from({ length: 1 + random.below(most) }, () => `n${++labels}`)
    const edges = names.map((to, index) => ({
      from: random.pick(['start', ...names.slice(0, index), ...names.slice(0, index)]),
      to,
    }))
    const test = () => `state.digest % ${2 + random.below(2)} == 0`
    for (const edge of edges) if (edge.from !== 'start' && random.chance(0.15)) edge.if = test()
    for (let extra = random.below(names.length + 1); extra > 0; extra--) {
      const [from, to] = [random.below(names.length), random.below(names.length)]
      const onward = random.pick([...names.slice(from + 1), 'end'])
      if (from < to) edges.push({ from: names[from], to: names[to] })
      else edges.push({ from: names[from], if: `state.count < ${4 + random.below(12)}`, to: names[to], else: onward })
    }
    const listed = names.map((name) => [random.below(1000), name]).sort(([a], [b]) => a - b)
    const nodes = Object.fromEntries(listed.map(([, name]) => [name, node(depth)]))
    for (const [index, name] of names.entries()) {
      if (features.failures && index + 1 < names.length && random.chance(0.1))
        nodes[name].on_failure = [{ goto: names.at(-1) }]
    }
    return { nodes, edges }
  }
  return graph
}

/** A random plan that the compiler accepts. */
export function randomPlan(random, features = {}) {
  for (;;) {
    const workflows = { errand: errand(features.races ? PAYMENT : { type: 'compute', protocol: 'echo' }) }
    const graph = generator(random, features, workflows)(0, 7)
    workflows.test = {
      name: 'test',
      state: STATE,
      limits: { concurrency: random.pick([1, 2, 16]) },
      ...graph,
      output: '${ outputs }',
    }
    const bundle = JSON.parse(JSON.stringify({ main: 'test', workflows, protocols: PROTOCOLS, roles: ROLES }))
    if (Object.values(bundle.workflows).every((workflow) => compile(workflow).ok))
      return { plan: loadPlan(bundle), bundle }
  }
}
