// Prints how long a filtered page of runs, and a report of usage, take in a tenant of 10,000 runs and in one of 100,000.
import { FEEDING_WORKER, FIRST_RUN_AT, fedTenant, keysFor, madeUpRun } from '../test/support/fed-runs.ts'
import { startRondo } from '../test/support/server.ts'
import { median, range, timed } from './scenario.ts'

const SIZES = [10_000, 100_000]
const SAMPLES = 15
// The rare runs are the oldest, and so the last that a scan would reach.
const RARE = 20
const SOUGHT = madeUpRun(0, { conversation_id: 'first' })

function runAt(index: number) {
  if (index === 0) return SOUGHT
  const isRare = index <= RARE
  const hasFailed = index % 10 === 0
  return madeUpRun(
    index,
    {
      workflow: `flow${index % 7}`,
      status: hasFailed ? 'failed' : 'completed',
      error_code: hasFailed ? (isRare ? 'rare' : 'timeout') : null,
      user_id: `user${index % 100}`,
      parent_id: isRare ? 'parent' : null,
      labels: { order: `o${index}`, region: index % 2 ? 'us' : 'eu', ...(isRare && { flag: 'rare' }) },
    },
    { 'openai:one': [1_000, 200, 0.006] },
  )
}

const at = (hours: number) => new Date(FIRST_RUN_AT + hours * 3_600_000).toISOString()
const PATHS = {
  'No filter': 'runs',
  'A common status': 'runs?status=completed',
  'A common label': 'runs?label=region:eu',
  'A label of one run': 'runs?label=order:o7',
  'A label of no run': 'runs?label=order:none',
  'A user': 'runs?user_id=user7',
  'A parent': 'runs?parent_id=parent',
  'An early hour': `runs?created_after=${at(1)}&created_before=${at(2)}`,
  '`q`, a run': `runs?q=${SOUGHT.listing.id}`,
  '`q`, a label': 'runs?q=o7',
  '`q`, a miss': 'runs?q=none',
  'A common status and a rare label': 'runs?status=completed&label=flag:rare',
  'A common label and a rare error': 'runs?label=region:eu&error_code=rare',
  'A common label, status and workflow': 'runs?label=region:eu&status=failed&workflow=flow3',
  'A common label and a common error that never meet': 'runs?label=region:us&error_code=timeout',
  'Usage of one day by user': `usage?group_by=user_id&from=${at(0)}&to=${at(24)}`,
  'All usage by workflow': 'usage',
  'All usage by a label that each run has its own of': 'usage?group_by=label:order',
}

const names = SIZES.map((size) => `runs${size}`)
const rondo = await startRondo({ entry: FEEDING_WORKER, vars: { API_KEYS: keysFor(...names) } })
try {
  const tenants = names.map((name) => fedTenant(rondo.url, name))
  for (const [index, size] of SIZES.entries()) await tenants[index].feed(range(size).map(runAt))

  console.log(`| Request | ${SIZES.map((size) => `${size.toLocaleString('en')} runs`).join(' | ')} |`)
  console.log('| --- | ---: | ---: |')
  for (const [name, path] of Object.entries(PATHS)) {
    const times: number[][] = tenants.map(() => [])
    // The tenants take turns, so that a change in the machine's load falls on both.
    for (const _ of range(SAMPLES))
      for (const [index, tenant] of tenants.entries()) {
        const { ms, result } = await timed(() => tenant.get(`/v1/${path}`))
        if (result.status !== 200) throw new Error(`${path} answered ${result.status}: ${result.body.detail}`)
        times[index].push(ms)
      }
    console.log(`| ${name} | ${times.map((each) => `${median(each).toFixed(1)} ms`).join(' | ')} |`)
  }
} finally {
  await rondo.stop()
}
