import { expect, it } from 'vitest'
import { toVersion2 } from '../../src/conversation/storage/migration-2.ts'
import { fromStored } from '../../src/conversation/storage/stored-names.ts'
import { loadPlan } from '../../src/graph/compile.ts'
import { Simulation } from '../unit/simulation.ts'

const on_failure = [{ retry: { times: 1, delay: '1m' }, codes: ['http_error'] }]
const plan = loadPlan({
  main: 'test',
  workflows: {
    test: {
      name: 'test',
      nodes: { pay: { type: 'compute', protocol: 'pay', on_failure } },
      edges: [{ from: 'start', to: 'pay' }],
    },
  },
  protocols: { pay: { name: 'pay', http: { url: 'http://127.0.0.1/' } } },
  roles: {},
})

// As the release's engine leaves that run once the payment has answered 504.
const STORED = [
  {
    id: 0,
    kind: 'run',
    identity: { id: 'run', conversation_id: 'conversation', transaction_id: null, user_id: null, workflow: 'test' },
    version: 'version',
    input: {},
    status: 'running',
    createdAt: 0,
    agenda: [],
    windows: {},
    usage: { steps: 1, calls: 1, input_tokens: 0, output_tokens: 0, total_tokens: 0 },
    strikes: 0,
    seq: 4,
    nextId: 6,
    requests: 0,
    startedAt: 0,
  },
  {
    kind: 'graph',
    parent: 0,
    own: { origin: { workflow: 'test' }, input: {} },
    view: { state: {}, outputs: {}, governance: {}, memory: {}, bytes: 2 },
    log: [],
    visits: [1],
    id: 1,
    entered: true,
  },
  { kind: 'branch', parent: 1, node: 'pay', phase: 'running', from: [-1, 0], log: [], id: 2 },
  {
    kind: 'visit',
    parent: 2,
    step: 'pay',
    name: 'pay',
    path: 'pay',
    phase: 'backoff',
    attempt: 1,
    id: 3,
    startedAt: 0,
    input: {},
    error: {
      code: 'http_error',
      message: 'answered 504',
      retryable: false,
      details: { status: 504, body: null },
      node: 'pay',
      attempt: 1,
    },
    dueAt: 60000,
    used: [1],
  },
]

it("does not send a payment again that the release was about to retry after a gateway's status", () => {
  const stored = new Map(STORED.map((record) => [record.id, record]))
  toVersion2.records(stored, () => plan)
  const records = new Map([...stored].map(([id, record]) => [id, fromStored(record)]))
  const simulation = new Simulation(plan, { records, usesJournal: false })
  simulation.now = 120_000
  simulation.tell({ type: 'wake' })
  expect(simulation.sent).toEqual([])
  expect(simulation.run.error).toMatchObject({
    code: 'outcome_unknown',
    details: { status: 504, unknown: [{ node: 'pay', path: 'pay' }] },
  })
})
