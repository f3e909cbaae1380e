import { expect, it } from 'vitest'
import { until } from '../support/client.ts'
import { call, define, ended, paths, pay, refuse, rondo, run, useWorkbench } from './workbench.ts'

useWorkbench()

it('lets a batch retry a run whose only call in doubt is idempotent', async () => {
  refuse('/ship', 502, 1)
  const workflow = await define({ pay: pay('pay'), ship: call('ship') }, { effects: 'once' })
  const failed = await rondo.run(workflow)
  await until(async () => (await rondo.get(`/v1/runs?workflow=${workflow}&status=failed`)).body.items.length)
  const { id } = (await rondo.post('/v1/batches', { action: 'retry', filter: { workflow } })).body
  const batch = await until(async () => {
    const { body } = await rondo.get(`/v1/batches/${id}`)
    return body.status === 'completed' && body
  })
  expect(batch.errors).toEqual([])
  expect([(await ended(failed)).status, paths()]).toEqual(['completed', ['pay', 'ship', 'ship']])
})

it('lets a parent retry a child whose only call in doubt is idempotent', async () => {
  refuse('/ship', 502, 1)
  const workflow = await define({ pay: pay('pay'), ship: call('ship') }, { effects: 'once' })
  const parent = await run({ c: { type: 'run', workflow, on_failure: { retry: { times: 1, delay: '1ms' } } } })
  expect([parent.error, paths()]).toEqual([null, ['pay', 'ship', 'ship']])
})
