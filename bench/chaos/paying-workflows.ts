import { inSequence } from '../../test/support/outline.ts'

// Workflows that move money, all under `effects: once`. A payment's `step` is the path under which a run lists it.

/** `payments` are the steps that a completed run has paid. `refunds` says that a failed run owes a refund for each. */
export type PayingKind = { definition: { name: string }; payments: string[]; refunds?: boolean }

const ONCE = { effects: 'once' }
const WIDTH = 300

const RECEIPT = { type: 'object', required: ['receipt'] }
const ORDER = { type: 'object', properties: { run: { type: 'string' }, step: { type: 'string' } } }

export const bankProtocolsFor = (url: string) =>
  ['pay', 'pay_garbled', 'pay_steady', 'charge'].map((name) => ({
    name,
    idempotent: name === 'charge',
    input: ORDER,
    output: RECEIPT,
    http: { url: `${url}/${name}` },
  }))

export const clerk = { name: 'clerk', instructions: 'Take payment for the order.', tools: ['charge', 'pay'] }

const pay = (step: string, rest = {}) => ({
  type: 'compute',
  protocol: 'pay',
  with: { run: '${ run.id }', step },
  ...rest,
})
const retry = { retry: { times: 2, delay: '50ms' } }
const withRefund = (step: string) => ({ compensate: pay(`${step}.compensate`, { on_failure: [retry] }) })
const withFallback = (step: string) => ({ on_failure: [retry, { fallback: pay(`${step}.fallback`) }] })

const ITEM = 'items[${ item }]'
const items = [0, 1, 2, 3].map((item) => `items[${item}]`)
const mapOf = (each: object, concurrency = 3) => ({
  type: 'map',
  over: '${ range(4) }',
  concurrency,
  each,
  on_failure: [retry],
})

const agent = (rest = {}) => ({
  type: 'agent',
  role: 'clerk',
  goal: 'Order <${ run.id }>',
  on_failure: [{ retry: { times: 1, delay: '50ms' }, codes: ['model_error'] }],
  ...rest,
})

const once = (name: string, nodes: Record<string, object>) => inSequence(name, nodes, ONCE)

export const payingKinds: PayingKind[] = [
  {
    definition: once('checkout', { deposit: pay('deposit', withFallback('deposit')), rest: pay('rest') }),
    payments: ['deposit', 'rest'],
  },
  {
    definition: once('booking', {
      room: pay('room', { protocol: 'pay_garbled', ...withFallback('room'), ...withRefund('room') }),
      seat: pay('seat', { ...withFallback('seat'), ...withRefund('seat') }),
    }),
    payments: ['room', 'seat'],
    refunds: true,
  },
  { definition: once('payroll', { items: mapOf(pay(ITEM)) }), payments: items },
  // With no other payment in flight, nothing but `effects: once` keeps this retry from starting over.
  { definition: once('instalments', { items: mapOf(pay(ITEM), 1) }), payments: items },
  { definition: once('basket', { items: mapOf(pay(ITEM, withRefund(ITEM))) }), payments: items, refunds: true },
  // An agent may finish though its tools failed.
  { definition: once('errand', { work: agent() }), payments: [] },
  { definition: once('purchase', { work: agent(withRefund('work')) }), payments: [], refunds: true },
]

/** Sends all its payments at once, and outputs `unknown` for each that a kill leaves in doubt. */
export const wide: PayingKind = {
  definition: inSequence(
    'wide',
    {
      items: {
        type: 'map',
        over: `\${ range(${WIDTH}) }`,
        each: pay(ITEM, { protocol: 'pay_steady', on_failure: [{ use: 'unknown', codes: ['outcome_unknown'] }] }),
      },
    },
    { ...ONCE, limits: { concurrency: WIDTH } },
  ),
  payments: Array.from({ length: WIDTH }, (_, item) => `items[${item}]`),
}
