import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { FEEDING_WORKER, fedTenant, keysFor, madeUpRun } from '../../test/support/fed-runs.ts'
import { startRondo } from '../../test/support/server.ts'
import { chain } from '../../test/support/workflows.ts'
import { range, repeat, type Scenario, type Side, timed, type World } from '../scenario.ts'
import type { Engine } from '../systems/rondo.ts'
import { conversations } from '../work.ts'
import { billed, counting } from './billing.ts'
import { scaled } from './tenfold.ts'

// What runs cost the one object of their tenant.

const ASKING = chain('asking', { ask: { type: 'human', prompt: 'Go on?', schema: { type: 'boolean' } } })
const FULL = { user_id: 'user', labels: { region: 'eu', order: 'o1' } }
const SPEND = { 'openai:one': [1_000, 200, 0.006] }

async function ask({ api }: Engine, user_id?: string) {
  const { body } = await api.post('/v1/runs?wait=30', { workflow: ASKING.name, user_id })
  assert.equal(body.status, 'waiting')
  return body
}

const openRequests = async ({ api }: Engine): Promise<number> => (await api.get('/v1/requests')).body.total

async function answeredLater(rondo: Engine) {
  await rondo.api.publish('workflows', ASKING)
  const { id, waiting } = await ask(rondo)
  await sleep(1_000)
  await rondo.api.post(`/v1/runs/${id}/answers?wait=30`, { request_id: waiting[0].id, value: true })
}

async function chatTurn({ api }: Engine) {
  const { token } = (await api.post('/v1/tokens', { user_id: 'user', roles: ['assistant'] })).body
  const { body } = await api.post('/v1/conversations/chat/messages?wait=30', { text: 'Hello' }, { key: token })
  assert.equal(body.status, 'completed')
}

async function requests(world: World) {
  const acts = [(rondo: Engine) => rondo.run('calls', { rounds: 5 }), answeredLater, chatTurn]
  const alone = await Promise.all(acts.map((act) => billed(world, act)))
  const together = await billed(world, (rondo) => conversations(rondo, 200))
  return [...alone.map(({ tenantRequests }) => tenantRequests), together.tenantRequests / 200]
}

/** Tells a new tenant of `count` runs, one in each request, and gives the time that the requests took. */
function listing(
  name: string,
  count: number,
  measure: (feed: (of: (index: number) => object[]) => Promise<number>) => Promise<number[]>,
): Side {
  return {
    name,
    async open() {
      const tenants = range(40).map((index) => `tenant${index}`)
      const rondo = await startRondo({ entry: FEEDING_WORKER, vars: { API_KEYS: keysFor(...tenants) } })
      async function feed(updatesOf: (index: number) => object[], total = count) {
        const name = tenants.pop() ?? assert.fail('no tenant is left')
        const { post } = fedTenant(rondo.url, name)
        let index = 0
        const send = async () => assert.ok((await post(`/feed/${name}/record`, updatesOf(index++))).body.text)
        return (await timed(() => repeat(total, 32, send))).ms
      }
      return { sample: () => measure(feed), warmUp: () => feed(fullRun, 200), stop: rondo.stop }
    },
  }
}

const plainRun = (index: number) => [madeUpRun(index)]
const fullRun = (index: number) => [madeUpRun(index, { ...FULL, user_id: `user${index}` }, SPEND)]

const TIMED_UPDATES = 1_000

export const tenant: Scenario[] = [
  {
    table: 'alone',
    samples: 1,
    measures: [
      { name: "Requests to the tenant's object for a short run", unit: 'requests' },
      { name: 'The same for a run that waits for a person once', unit: 'requests' },
      { name: "The same for an end user's chat turn", unit: 'requests' },
      { name: 'The same for each of 200 short runs, 32 at once', unit: 'requests' },
    ],
    sides: [counting(requests)],
  },
  {
    table: 'alone',
    samples: 3,
    measures: [
      { name: "Time of a request to the tenant's object that lists no run", unit: 'ms' },
      { name: 'The same, listing a run', unit: 'ms' },
      { name: 'The same, listing a run with a user, two labels and a model', unit: 'ms' },
    ],
    sides: [
      listing('Rondo', TIMED_UPDATES, async (feed) =>
        [await feed(() => []), await feed(plainRun), await feed(fullRun)].map((ms) => ms / TIMED_UPDATES),
      ),
    ],
  },
  {
    table: 'tenfold',
    samples: 1,
    measures: [{ name: "10,000 runs of as many users, listed in the tenant's object", unit: 'ms' }],
    sides: [10_000, 1_000].map((count) => listing(`${count}`, count, async (feed) => [await feed(fullRun)])),
  },
  scaled(
    2_000,
    1,
    [
      { name: "2,000 users each open a request, until the tenant's list has all", unit: 'ms' },
      { name: 'A page of those requests', unit: 'ms' },
    ],
    (count) => ({
      warmUp: ({ api }) => api.publish('workflows', ASKING),
      async sample(rondo) {
        let user = 0
        const opened = await timed(async () => {
          await repeat(count, 32, () => ask(rondo, `user${user++}`))
          await rondo.api.until(async () => (await openRequests(rondo)) === count, { timeoutMs: 120_000 })
        })
        return [opened.ms, (await timed(() => openRequests(rondo))).ms]
      },
    }),
  ),
]
