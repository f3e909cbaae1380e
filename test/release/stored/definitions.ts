import { inSequence, postTo } from '../../support/outline.ts'
import { OUTSIDE } from './outside.ts'

const post = (path: string, rest = {}) => postTo(OUTSIDE + path, { path }, { timeout: '10m', ...rest })
const safePost = (path: string, rest = {}) => post(path, { idempotent: true, ...rest })
const ask = { type: 'human', prompt: 'Go on?', schema: { type: 'boolean' } }
const mark = (name: string, rest = {}) => ({ type: 'transform', set: { trail: name }, ...rest })
const agent = (goal: string, rest = {}) => ({ type: 'agent', role: 'clerk', goal, timeout: '10m', ...rest })

/** Runs its nodes in order. The output is the last one's. */
const sequence = (name: string, nodes: Record<string, object>, rest = {}) =>
  inSequence(name, nodes, { output: `\${ outputs.${Object.keys(nodes).at(-1)} }`, ...rest })

/**
 * A loop that only its visit limit ends. It stops in round 2, with two of three branches at the join. They merge as
 * zulu, mike, alpha: the order of `nodes`, which is not that of their names, their edges or their arrival.
 */
const loop = {
  nodes: {
    meet: mark('meet', { value: '${ state.trail }' }),
    zulu: mark('zulu'),
    mike: mark('mike'),
    ask,
    alpha: mark('alpha'),
    detour: { type: 'transform' },
    head: { type: 'transform', set: { round: 1 } },
    gate: { type: 'transform' },
  },
  edges: [
    { from: 'start', to: 'head' },
    { from: 'head', to: ['alpha', 'gate', 'detour'] },
    { from: 'detour', to: 'zulu' },
    { from: 'gate', if: 'state.round == 2', to: 'ask', else: 'mike' },
    { from: 'ask', to: 'mike' },
    { from: ['alpha', 'mike', 'zulu'], to: 'meet' },
    { from: 'meet', to: 'head' },
  ],
}
const limits = { visits: 3 }
const state = { round: { reducer: 'sum' }, trail: { reducer: 'append' } }
export const loopWorkflow = { name: 'loop', state, limits, ...loop }
const around = (name: string, inner: object, rest = {}) =>
  sequence(name, { before: { type: 'transform' }, inner: { type: 'subgraph', ...inner } }, { limits, ...rest })

const undoable = (name: string) => post(`/do/${name}`, { compensate: safePost(`/undo/${name}`) })
const recall = (scope: string) => ({ type: 'transform', memory: { read: { query: '${ input.query }', scope } } })
const store = (text: string, scope: string) => ({ type: 'transform', memory: { write: { text, scope } } })

const protocols = [
  { name: 'write', http: { url: `${OUTSIDE}/tool/write` } },
  { name: 'pay', approval: true, http: { url: `${OUTSIDE}/tool/pay` } },
  { name: 'slow', idempotent: true, http: { url: `${OUTSIDE}/tool/held` } },
  { name: 'notify', http: { url: `${OUTSIDE}/pinned/old` } },
]

const workflows = [
  loopWorkflow,
  around('loop_inline', loop, { state }),
  around('loop_called', { workflow: 'loop' }),
  around('loop_dynamic', { definition: '${ input.definition }', protocols: [] }),
  sequence('ended', { first: post('/ended/first'), second: { type: 'transform', value: '${ input }' } }),
  sequence('waiting', { before: post('/waiting/before'), ask, after: { type: 'compute', protocol: 'notify' } }),
  sequence(
    'signalled',
    { ask, one: { type: 'wait', signal: 'go' }, two: { type: 'wait', signal: 'go' } },
    { output: '${ [outputs.one.data, outputs.two.data] }' },
  ),
  sequence('asleep', { nap: { type: 'wait', for: '20m' }, after: post('/asleep/after') }),
  sequence('safe', { before: post('/safe/before'), held: safePost('/safe/held'), after: post('/safe/after') }),
  sequence('unsafe', { held: post('/unsafe/held', { on_failure: 'retry(3)' }) }),
  sequence(
    'mapping',
    { items: { type: 'map', over: '${ [0, 1, 2, 3, 4] }', concurrency: 2, each: safePost('/map/${ item }') } },
    { output: '${ outputs.items.map(item, item.body.path) }' },
  ),
  sequence('saga', {
    a: undoable('a'),
    b: undoable('b'),
    c: undoable('c'),
    stop: { type: 'fail', code: 'declined', message: 'No' },
  }),
  sequence('undoable', { kept: undoable('kept'), ask }),
  sequence('retrying', {
    work: safePost('/always-down', {
      on_failure: [{ retry: { times: 2, delay: '1ms', factor: 1_000_000, max_delay: '20m' } }, { use: 'gave up' }],
    }),
  }),
  sequence('falling_back', {
    work: {
      type: 'fail',
      code: 'closed',
      message: 'Closed',
      on_failure: [{ fallback: safePost('/fallback/spare') }, { use: 'the fallback was lost' }],
    },
  }),
  sequence('failed', { before: post('/failed/before'), flaky: post('/failed/flaky') }),
  sequence(
    'tally',
    { add: { type: 'transform', set: { items: '${ input.item }' } } },
    { state: { items: { reducer: 'append', scope: 'conversation' } }, output: '${ state.items }' },
  ),
  sequence('approval', { work: agent('Call write, pay, write') }),
  // Its first answer is rejected, so the agent starts over and must know that it has written already.
  sequence('rewriting', {
    work: agent('${ error == null ? "Call write, slow" : "Call write" }', {
      governance: { checks: [{ name: 'second', score: 'error != null' }], threshold: 1, enforce: true },
      on_failure: [{ retry: { times: 1, delay: '1ms' } }],
    }),
  }),
  sequence('team', {
    talk: {
      type: 'team',
      members: ['writer', 'clerk'].map((role) => ({ role, allowed_tools: role === 'clerk' ? ['pay'] : [] })),
      goal: 'Call pay',
      turns: 'round_robin',
      max_turns: 2,
    },
  }),
  sequence('failover', { work: agent('Say something', { model: 'openai:broken,openai:scripted' }) }),
  sequence('remember', {
    here: store('The office has green tea', 'conversation'),
    everywhere: store('The buyer likes black tea', 'user'),
  }),
  sequence(
    'recall',
    { here: recall('conversation'), everywhere: recall('user') },
    { output: '${ (memory.here + memory.everywhere).map(found, found.text) }' },
  ),
  sequence('tick', { tick: post('/tick/${ input.by }') }),
]

export const definitions = {
  protocols,
  roles: [{ name: 'clerk', instructions: 'Serve.', tools: ['write', 'pay', 'slow'] }],
  workflows,
}

/** A webhook, and a schedule that comes round each day, about 20 minutes after `nowMs`. */
export function triggers(nowMs: number) {
  const due = new Date(nowMs + 20 * 60_000)
  return [
    { name: 'hook', webhook: { verify: 'github', secret: 'HOOK_SECRET' }, workflow: 'tick', input: { by: 'hook' } },
    {
      name: 'daily',
      cron: `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`,
      workflow: 'tick',
      input: { by: 'cron' },
    },
  ]
}
