// The real mapper and the bundled workflows' definitions, with a conversation in memory in place of runs and sellers.
import { readdirSync, readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { Failure } from '../../src/base/failure.ts'
import { sendQuery } from '../../src/intents/mapper/index.ts'
import type { Untyped } from '../../test/support/client.ts'
import type { Say } from './score.ts'
import { DOMAINS, setUpOf } from './situations.ts'

const FOLDER = new URL('../../workflows/', import.meta.url)
const workflows = Object.fromEntries(
  readdirSync(FOLDER)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => parse(readFileSync(new URL(file, FOLDER), 'utf8')))
    .map((definition) => [definition.name, { ...definition, bundled: true, definition }]),
)
const catalog = {
  names: async () => ({ workflows }),
  definition: async (_: string, name: string) => workflows[name].definition,
}

const ACCEPTS = {
  offered: ['search', 'select'],
  selected: ['search', 'select', 'init'],
  quoted: ['search', 'select', 'init', 'confirm'],
  placed: ['status', 'track', 'support', 'update', 'cancel', 'rating'],
}
const OFFERED = {
  mobility: ['Auto', 'Mini', 'Sedan'],
  food: ['Margherita Pizza', 'Farmhouse Pizza', 'Garlic Bread'],
  retail: ['iPhone 15', 'iPhone 15 Pro', 'USB Cable'],
}
const QUERIES = {
  mobility: { origin: 'MG Road', destination: 'airport' },
  food: { dish: 'pizza' },
  retail: { product: 'iPhone 15' },
}

function transactionAt(domain: string, stage: string) {
  const price = { value: '250.00', currency: 'INR' }
  const offers = OFFERED[domain].map((name, index) => ({ id: `o-${index}`, name, provider: { name: 'Acme' }, price }))
  const buyer = { name: 'Asha Rao', phone: '9876543210', address: '12 MG Road' }
  const customer = ['quoted', 'placed'].includes(stage) ? buyer : null
  const cart = stage === 'offered' ? [] : [{ offer_id: offers[0].id, quantity: 1 }]
  const booking = { query: QUERIES[domain] }
  const order = { items: [{ name: offers[0].name, quantity: 1 }], quote: { price }, total: price }
  return {
    transaction_id: 'open',
    domain,
    accepts: ACCEPTS[stage],
    operations: [...ACCEPTS.quoted, ...ACCEPTS.placed],
    state: { stage, offers, order, customer, cart, booking },
  }
}

async function converse(situation: string): Promise<Say> {
  const { kind, stage, said } = setUpOf(situation)
  const open = kind ? [transactionAt(DOMAINS[kind], stage)] : []
  const values = new Map()
  const conversation = {
    transactions: async () => open,
    getValue: async (key: string) => values.get(key) ?? null,
    putValue: async (key: string, value: unknown) => void values.set(key, value),
    recordSentence: async () => {},
  }
  const call: Untyped = {
    env,
    catalog,
    principal: { kind: 'key', tenant: 'default' },
    conversations: { at: () => conversation },
    intentHooks: { sentenceReaders: [() => import('../../src/commerce/sentences/index.ts')] },
  }
  const execute = async ({ operation }): Promise<Untyped> => ({
    status: 'completed',
    results: null,
    state: `${operation === 'confirm' ? 'confirmation' : operation}_completed`,
  })
  const context: Untyped = { conversation_id: 'bench', guided: true }
  const say: Say = (query) =>
    sendQuery({ query, context }, call, execute).catch((thrown) => {
      if (thrown instanceof Failure) return { error: thrown.error }
      throw thrown
    })
  if (said) await say(said)
  return say
}

const env = { RONDO_DEV: 'true' }

export const start = async () => ({ converse, atOnce: 1, stop: async () => {} })
