import { inSequence } from '../../test/support/outline.ts'

// Workflows whose runs depend on something outside their conversation: other runs, a rate limit, a trigger or a batch.

export const CHILDREN = 3
export const SLOTS = Array.from({ length: CHILDREN }, (_, slot) => slot)
export const RATE = { calls: 20, perMs: 3_000 }
export const METERED_CALLS = 25

export const linkedProtocolsFor = (url: string) => [
  { name: 'note', idempotent: true, http: { url: `${url}/note` } },
  { name: 'shaky', idempotent: true, http: { url: `${url}/shaky` } },
  { name: 'debit', http: { url: `${url}/debit` } },
  { name: 'metered', rate_limit: { calls: RATE.calls, per: `${RATE.perMs}ms` }, http: { url: `${url}/metered` } },
  shipProtocol(url, 'ship'),
]

export const shipProtocol = (url: string, path: 'ship' | 'nowhere') => ({
  name: 'ship',
  idempotent: true,
  http: { url: `${url}/${path}` },
})

/** `work` names a piece of work in a way that does not depend on which run does it. */
const call = (protocol: string, work: string, rest = {}) => ({
  type: 'compute',
  protocol,
  with: { run: '${ run.id }', work },
  ...rest,
})
const own = (step: string) => `\${ input.parent }/\${ input.slot }/${step}`
const orUnknown = { on_failure: [{ use: 'unknown', codes: ['outcome_unknown'] }] }

const family = (name: string, workflow: string, keys: object = {}, after = {}, output = '${ outputs.children }') =>
  inSequence(
    name,
    {
      children: {
        type: 'map',
        over: SLOTS,
        each: { type: 'run', workflow, with: { parent: '${ run.id }', slot: '${ item }' }, ...keys },
      },
      ...after,
    },
    { output },
  )

const children = [
  inSequence(
    'child',
    { start_work: call('note', own('start')), pay: call('debit', own('pay'), orUnknown) },
    { output: '${ input.slot }' },
  ),
  // Fails once after paying, so its parent has to retry it.
  inSequence(
    'shaky_child',
    { pay: call('debit', own('pay'), orUnknown), finish: call('shaky', own('finish')) },
    { output: '${ input.slot }' },
  ),
  inSequence('signalling_child', {
    start_work: call('note', own('start')),
    tell: { type: 'signal', run_id: '${ input.parent }', name: 'done', data: '${ input.slot }' },
  }),
  inSequence('endless_child', {
    book: call('note', own('book'), { compensate: call('note', own('unbook')) }),
    stay: { type: 'wait', signal: 'never' },
  }),
]

const hear = { hear: { type: 'wait', signal: 'done', collect: { for: '1h', max: CHILDREN } } }
const heard = '${ outputs.hear.map(signal, signal.data) }'

/** Each of these outputs its children's slots, unless it is cancelled. */
export const parents = [
  ['apart', {}] as const,
  ['together', { conversation_id: '${ run.conversation_id }' }] as const,
].flatMap(([where, keys]) => [
  family(`awaits_${where}`, 'child', keys),
  family(`detaches_${where}`, 'signalling_child', { ...keys, detach: true }, hear, heard),
  family(`retries_${where}`, 'shaky_child', { ...keys, on_failure: [{ retry: { times: 2, delay: '50ms' } }] }),
  family(`cancelled_${where}`, 'endless_child', keys),
])

const metered = inSequence('metered_calls', {
  items: {
    type: 'map',
    over: `\${ range(${METERED_CALLS}) }`,
    each: call('metered', '${ run.id }/${ item }', orUnknown),
  },
})

const order = inSequence(
  'order',
  { pay: call('debit', '${ run.id }/pay'), ship: call('ship', '${ run.id }/ship') },
  { effects: 'once' },
)

const alert = inSequence('alert', { post: call('note', '${ input.about }/event ${ input.seq }') })

export const linkedWorkflows = [...children, ...parents, metered, order, alert]

export const WATCHED_EVENTS = ['run.failed', 'run.completed', 'request.opened']
export const WATCHED_WORKFLOWS = ['order', 'detaches_apart', 'detaches_together']

export const triggers = WATCHED_EVENTS.map((on) => ({
  name: on.replace('.', '_'),
  on,
  if: `run.workflow in ${JSON.stringify(WATCHED_WORKFLOWS)}`,
  workflow: 'alert',
  input: { about: '${ run.id }', seq: '${ event.seq }' },
}))
