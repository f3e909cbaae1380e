import { compile, loadPlan } from '../../../src/graph/compile.ts'

// Random workflows whose every call says which piece of business it is for. That `id` is made of the labels of the
// nodes around the call, with map items and loop rounds, so it is the same in every retry. A fallback has the id of the
// node that it replaces. Two effects are the same business if one's id is the other's, or begins with it.

const http = { url: 'http://127.0.0.1/' }
export const PROTOCOLS = {
  look: { name: 'look', read_only: true, http },
  put: { name: 'put', idempotent: true, http },
  pay: { name: 'pay', http },
  pay_elsewhere: { name: 'pay_elsewhere', http },
  gated: { name: 'gated', approval: true, http },
  remote: { name: 'remote', mcp: { ...http, tool: 'pay' }, input: { type: 'object' } },
  script: { name: 'script', code: 'script' },
  fee: { name: 'fee', http },
  undo: { name: 'undo', http },
  safe_undo: { name: 'safe_undo', idempotent: true, http },
}
const EFFECTS = ['pay', 'pay', 'pay', 'put', 'put', 'remote', 'script']
const ROLES = {
  worker: { name: 'worker', instructions: 'Work.', tools: ['look', 'put', 'pay', 'gated'], workflows: ['errand'] },
  deputy: { name: 'deputy', instructions: 'Work.', tools: ['look', 'pay_elsewhere'] },
}
const CODES = ['outcome_unknown', 'http_error', 'timeout', 'invalid_output', 'governance_rejected', 'expression_error']

/** Chance of each feature, drawn anew for each workflow so that rare mixtures come up. */
const moodOf = (random) => ({
  names: random.pick([0, 0, 0.3]),
  compensates: random.pick([0, 0, 0.3, 1]),
  recovers: random.pick([0.2, 0.6, 0.9]),
  agents: random.chance(0.4),
})

/** `rare` draws the rarer features, so that adding one leaves most numbered schedules as they were. */
function generator(random, rare, mood, workflows, facts, top) {
  let labels = 0
  const idOf = (scope, label) => `\${ ${scope} + '/${label}' }`

  /** `site` tells apart a node and its fallbacks, which share an `id`. */
  function remote(id, isUndo = false) {
    const sent = { id, site: ++labels, isUndo }
    if (rare.chance(0.3)) return { type: 'signal', run_id: 'parent', name: 'go', data: sent }
    const node = { type: 'run', workflow: rare.pick(CHILDREN), with: sent }
    if (rare.chance(0.25)) node.detach = true
    else if (rare.chance(0.3)) node.timeout = '20s'
    if (rare.chance(0.1)) node.set = { seen: '${ output.missing }' }
    return node
  }

  function call(protocol, id) {
    if (mood.remotes && rare.chance(mood.remotes)) return remote(id)
    // Some inputs change from one attempt to the next, which would change their idempotency key too.
    const again = random.chance(0.2) && { again: '${ error != null }' }
    const node = { type: 'compute', protocol, with: { id, ...again } }
    // An answer with `ok: false` makes these fail after the call has succeeded.
    if (random.chance(0.25)) node.set = { seen: '${ output == 0 || output.ok ? 1 : output.missing }' }
    else if (random.chance(0.2))
      node.governance = { checks: [{ name: 'ok', score: 'output.ok' }], threshold: 1, enforce: true }
    else if (rare.chance(0.03))
      node.governance = { checks: [{ name: 'fee', protocol: 'fee', with: { id } }], threshold: 1, enforce: true }
    return node
  }

  function body(depth, scope, label) {
    const kinds = ['effect', 'effect', 'effect', 'effect', 'look', 'other']
    if (depth < 3)
      kinds.push(
        ...Array(3 - depth)
          .fill(['parallel', 'map', 'subgraph'])
          .flat(),
      )
    if (mood.agents) kinds.push('agent', 'agent', 'team')
    const id = idOf(scope, label)
    const inner = `${scope} + '/${label}'`
    const group = () => ({
      join: random.pick(['all', 'all', 'all', 'settled', 'any', 2]),
      concurrency: random.pick([undefined, undefined, 1]),
    })
    switch (random.pick(kinds)) {
      case 'effect':
        return call(random.pick(EFFECTS), id)
      case 'look':
        return call('look', id)
      case 'agent':
        return { type: 'agent', role: 'worker', goal: id, tool_budget: 1 + random.below(4) }
      case 'team': {
        const members = ['ann', 'bob'].map((name) => ({ name, role: 'worker', tool_budget: 2 }))
        return {
          type: 'team',
          members,
          goal: id,
          turns: random.pick(['round_robin', 'selector', 'handoff']),
          max_turns: 2,
        }
      }
      case 'parallel':
        return { type: 'parallel', branches: { a: node(depth + 1, inner), b: node(depth + 1, inner) }, ...group() }
      case 'map': {
        const isWide = depth === 0 && random.chance(0.01)
        const over = `\${ range(${isWide ? 90 : 2 + random.below(2)}).map(i, ${inner} + '/' + string(i)) }`
        return { type: 'map', over, each: node(isWide ? 3 : depth + 1, 'item'), ...group() }
      }
      case 'subgraph':
        return subgraph(depth, inner, id)
      default:
        return random.pick([
          { type: 'transform', value: 1 },
          { type: 'reply', value: 1 },
          { type: 'human', prompt: 'Go on?' },
          { type: 'wait', for: '5s' },
          { type: 'wait', signal: 'go' },
          { type: 'fail', code: 'broken', message: 'on purpose' },
        ])
    }
  }

  function subgraph(depth, inner, id) {
    const form = random.pick(['inline', 'inline', 'workflow', 'dynamic'])
    if (form === 'inline') return { type: 'subgraph', ...graph(depth + 1, inner), output: 1 }
    const name = `w${++labels}`
    const { agents, remotes } = mood
    // A definition that is made at run time may name no role and no workflow.
    if (form === 'dynamic') Object.assign(mood, { agents: false, remotes: 0 })
    const called = { name, state: STATE, ...graph(form === 'dynamic' ? 3 : depth + 1, 'input.id'), output: 1 }
    Object.assign(mood, { agents, remotes })
    if (form === 'workflow') workflows[name] = called
    const definition = JSON.stringify(called).replaceAll('${', () => '$${')
    const source = form === 'workflow' ? { workflow: name } : { definition, protocols: Object.keys(PROTOCOLS) }
    return { type: 'subgraph', ...source, with: { id } }
  }

  function recovery(scope, label, targets, depth) {
    const named = (step) => {
      if (!random.chance(mood.names)) return step
      const codes = [random.pick(CODES), random.pick(CODES)]
      facts.named.push({ label, type: Object.keys(step)[0], codes })
      return { ...step, codes }
    }
    const retry = () => named({ retry: { times: 1 + random.below(2), delay: random.pick(['0ms', '1s']) } })
    function fallback(canNest = true) {
      const id = idOf(scope, label)
      const other = random.pick([
        () => call(random.pick(EFFECTS), id),
        () => call(random.pick(EFFECTS), id),
        () => ({ type: 'transform', value: 0 }),
        () => ({ type: 'subgraph', ...graph(3, `${scope} + '/${label}' + '/instead'`) }),
        () => (mood.agents ? { type: 'agent', role: rare.pick(['worker', 'deputy']), goal: id } : call('look', id)),
      ])()
      if (canNest && depth < 3 && random.chance(0.15))
        other.on_failure = [random.pick([retry, () => fallback(false)])()]
      return named({ fallback: other })
    }
    const last = [{ use: 0 }, { escalate: { timeout: '1m' } }, ...targets.map((goto) => ({ goto }))]
    const steps = Array.from({ length: random.below(3) }, () => random.pick([retry, retry, fallback])())
    return random.chance(0.25) ? [...steps, random.pick(last)] : steps
  }

  function node(depth, scope, targets = []) {
    const label = `l${++labels}`
    const made = body(depth, scope, label)
    const isHolder = ['parallel', 'map', 'subgraph'].includes(made.type)
    if (isHolder && random.chance(0.15)) made.timeout = '30s'
    if (isHolder && random.chance(0.05)) made.set = { seen: '${ output.missing }' }
    if (random.chance(mood.recovers)) made.on_failure = recovery(scope, label, targets, depth)
    const canAct = isHolder || ['agent', 'team', 'run', 'signal'].includes(made.type) || EFFECTS.includes(made.protocol)
    if (canAct && random.chance(isHolder ? mood.compensates / 4 : mood.compensates)) {
      const protocol = random.pick(['undo', 'safe_undo'])
      made.compensate = { type: 'compute', protocol, with: { id: idOf(scope, label) }, on_failure: [{ retry: 1 }] }
      if (mood.remotes && rare.chance(mood.remotes))
        made.compensate = { ...remote(idOf(scope, label), true), on_failure: [{ retry: 1 }] }
      facts.compensated.set(label, { isPlain: made.type === 'compute' && !made.on_failure?.length })
    }
    return made
  }

  function graph(depth, scope) {
    const names = Array.from({ length: 1 + random.below(3) }, () => `n${++labels}`)
    const edges = names.map((to, index) => ({ from: random.pick(['start', ...names.slice(0, index)]), to }))
    return { nodes: Object.fromEntries(names.map((name) => [name, node(depth, scope, ['end'])])), edges }
  }

  /** The main graph, now and then inside a loop of two rounds. */
  return () => {
    const main = graph(top, 'string(state.round)')
    if (random.chance(0.85)) return main
    const nodes = {
      work: { type: 'subgraph', ...main },
      count: { type: 'transform', set: { round: 1 } },
      again: { type: 'condition', rules: [{ if: 'state.round < 2', to: 'work' }], else: 'end' },
    }
    const edges = [
      ['start', 'work'],
      ['work', 'count'],
      ['count', 'again'],
    ].map(([from, to]) => ({ from, to }))
    return { nodes, edges }
  }
}

const CHILDREN = ['child0', 'child1']
const STATE = { seen: { reducer: 'sum' }, round: { reducer: 'sum' } }
const ERRAND = {
  name: 'errand',
  nodes: {
    first: { type: 'compute', protocol: 'pay', with: { id: "${ input.id + '/first' }" } },
    second: { type: 'compute', protocol: 'put', with: { id: "${ input.id + '/second' }" }, on_failure: 'retry(1)' },
  },
  edges: [
    { from: 'start', to: 'first' },
    { from: 'first', to: 'second' },
  ],
}

/** A plan, and what its author has written that the ledger's checks must know. */
export function randomWorkflow(random, rare, { mood = {}, protocols = PROTOCOLS, top = 0 } = {}) {
  for (;;) {
    const facts = { isOnce: random.chance(0.8), named: [], compensated: new Map() }
    const workflows = { errand: ERRAND }
    workflows.test = {
      name: 'test',
      effects: facts.isOnce ? 'once' : undefined,
      state: STATE,
      limits: { concurrency: random.pick([1, 3, 1000, 1000]), duration: rare.chance(0.1) ? '45s' : undefined },
      ...generator(random, rare, { ...moodOf(random), ...mood }, workflows, facts, top)(),
    }
    const bundle = JSON.parse(JSON.stringify({ main: 'test', workflows, protocols, roles: ROLES }))
    if (Object.values(bundle.workflows).every((workflow) => compile(workflow).ok))
      return { plan: loadPlan(bundle), bundle, facts }
  }
}

/** A workflow with children and grandchildren, each smaller than its parent, over partly rate-limited protocols. */
export function randomFamily(random, rare, generation = 0) {
  const share = random.pick([0, 0.5, 1])
  const limited = ([name, manifest]) => [
    name,
    random.chance(share) ? { ...manifest, rate_limit: { calls: 1, per: '1s' } } : manifest,
  ]
  const protocols = Object.fromEntries(Object.entries(PROTOCOLS).map(limited))
  const remotes = random.pick([[0, 0.3, 0.6, 0.9], [0, 0, 0.4], [0]][generation])
  const mood = { remotes, names: random.pick([0, 0.3, 0.6]) }
  const workflow = randomWorkflow(random, rare, { mood, protocols, top: [random.pick([0, 2]), 3, 3][generation] })
  const children = remotes > 0 ? CHILDREN.map((name) => [name, randomFamily(random, rare, generation + 1)]) : []
  return { ...workflow, children: Object.fromEntries(children), editSeed: random.below(2 ** 30) }
}
