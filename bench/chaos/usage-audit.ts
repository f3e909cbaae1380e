import { isDeepStrictEqual } from 'node:util'
import type { Untyped } from '../../test/support/client.ts'
import type { Rondo } from '../../test/support/server.ts'
import type { Counts } from './counts.ts'

export async function listAll(rondo: Rondo): Promise<Untyped[]> {
  const runs = []
  for (let cursor = ''; ; ) {
    const { body } = await rondo.get(`/v1/runs?limit=1000${cursor}`)
    runs.push(...body.items)
    if (!body.next_cursor) return runs
    cursor = `&cursor=${encodeURIComponent(body.next_cursor)}`
  }
}

/** For each workflow, the tenant's totals must be the sums of what its runs say of themselves. */
export async function auditUsage(rondo: Rondo, runs: Untyped[], { situations, fault }: Counts) {
  const { items } = (await rondo.get('/v1/usage?group_by=workflow')).body
  const reported = new Map<string, Untyped>(items.map((item: Untyped) => [item.key, item]))
  const byWorkflow = Map.groupBy(runs, ({ workflow }) => workflow)
  for (const key of new Set([...reported.keys(), ...byWorkflow.keys()])) {
    const own = byWorkflow.get(key) ?? []
    const sumOf = (name: string) => own.reduce((sum, { usage }) => sum + usage[name], 0)
    const expected = {
      key,
      runs: own.length,
      failed: own.filter(({ status }) => status === 'failed').length,
      input_tokens: sumOf('input_tokens'),
      output_tokens: sumOf('output_tokens'),
      // The scripted model has no price.
      cost: null,
    }
    situations['tokens in the usage totals'] += expected.input_tokens + expected.output_tokens
    if (!isDeepStrictEqual(reported.get(key), expected))
      fault("usage totals unlike the runs' own", key, JSON.stringify([reported.get(key), expected]))
  }
}
