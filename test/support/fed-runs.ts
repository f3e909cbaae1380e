import { newRunId } from '../../src/conversation/ids.ts'
import type { ListUpdate, RunListing } from '../../src/conversation/listing.ts'
import { type Client, createClient, type Untyped } from './client.ts'

export const FEEDING_WORKER = 'test/support/feeding-worker.ts'
export const FIRST_RUN_AT = Date.parse('2025-03-01T00:00:00Z')

const keyOf = (tenant: string) => `the-admin-key-of-${tenant}`

/** The `API_KEYS` that `fedTenant` needs. */
export const keysFor = (...tenants: string[]) =>
  Object.fromEntries(tenants.map((tenant) => [keyOf(tenant), { tenant, access: 'admin' }]))

/** A client of one tenant, which can also tell that tenant's list of runs that were never made. */
export function fedTenant(url: string, tenant: string) {
  const client = createClient(url, keyOf(tenant))
  async function feed(updates: ListUpdate[], method = 'record') {
    for (let at = 0; at < updates.length; at += 200) {
      const { status, body } = await client.post(`/feed/${tenant}/${method}`, updates.slice(at, at + 200))
      if (status !== 200 || body.error) throw new Error(`The list refused an update: ${JSON.stringify(body)}`)
    }
  }
  return { ...client, feed }
}

/** The first update of a run that was created `index` times ten seconds after `FIRST_RUN_AT`. */
export function madeUpRun(index: number, facts: Partial<RunListing> = {}, spend?: ListUpdate['spend']): ListUpdate {
  const { conversation_id = `c${index}` } = facts
  const listing: RunListing = {
    id: newRunId(conversation_id, index + 1),
    conversation_id,
    workflow: 'plain',
    version: '0123456789ab',
    status: 'completed',
    user_id: null,
    parent_id: null,
    labels: {},
    error_code: null,
    created_at: new Date(FIRST_RUN_AT + index * 10_000).toISOString(),
    ended_at: null,
    ...facts,
  }
  return { listing, number: index + 1, revision: 1, spend }
}

/** The items of every page. `path` has a query. */
export async function allPages(client: Pick<Client, 'get'>, path: string): Promise<Untyped[]> {
  const items = []
  for (let cursor = ''; ; ) {
    const { status, body } = await client.get(path + cursor)
    if (status !== 200) throw new Error(`${path} answered ${status}: ${body.detail}`)
    items.push(...body.items)
    if (body.next_cursor === null) return items
    cursor = `&cursor=${body.next_cursor}`
  }
}
