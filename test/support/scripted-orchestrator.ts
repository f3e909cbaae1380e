import { Failure } from '../../src/index.ts'

const valid = { status: 'completed', results: null, transaction_id: 't', state: 'done' }
const cycle = {}
Object.assign(cycle, { cycle })

const faulty = {
  nothing: () => undefined,
  status: () => ({ ...valid, status: 'ok' }),
  no_state: () => ({ ...valid, state: undefined }),
  run_id: () => ({ ...valid, run_id: 'of-another' }),
  nan: () => ({ ...valid, results: { price: Number.NaN } }),
  bigint: () => ({ ...valid, results: 10n ** 400n }),
  map: () => ({ ...valid, results: { offers: new Map() } }),
  cycle: () => ({ ...valid, results: cycle }),
  huge: () => ({ ...valid, results: 'x'.repeat(5_000_000) }),
  deep: () => ({ ...valid, results: JSON.parse('['.repeat(100) + ']'.repeat(100)) }),
  details: () => Promise.reject(new Failure('sold_out', 'None left', { details: cycle })),
}

/** An orchestrator that does what the operation says, well or badly. */
export const scripted = ({ storage, signal, tenant }) => ({
  async execute({ operation, parameters, context }) {
    const { key = 'n', value, url, fault, times, transaction_id = context.transaction_id } = parameters
    if (operation === 'faulty') return faulty[fault]()
    const operations = {
      ids: () => ({ ...context, tenant, left_out: undefined }),
      get: () => storage.get(key),
      put: () => storage.put(key, times ? value.repeat(times) : value),
      delete: () => storage.delete(key),
      count: () => storage.update(key, (count) => (count ?? 0) + 1),
      repeat: () => value.repeat(times) + crypto.randomUUID(),
      fetch: async () => (await fetch(url, { signal })).json(),
      throw: () => Promise.reject(value === undefined ? Object.create(null) : new Error(value)),
      refuse: () => Promise.reject(new Failure('sold_out', 'None left', { details: { left: 0 } })),
      // Pays no heed to its abort signal, except to note it and to try a late write.
      hang: () =>
        new Promise(() => {
          signal.addEventListener('abort', () => {
            storage.put(key, 'late').catch((error) => console.log(`late write: ${error.error.code}`))
          })
        }),
    }
    return { ...valid, transaction_id, results: (await operations[operation]()) ?? null }
  },
})
