import type { Batch, Client } from '../client/index.ts'
import { type FilterOptions, filterOf } from './options.ts'
import { connect, nextCommand, type ServerOptions } from './server.ts'
import { EXIT, misuse, notes, oneLine, results } from './terminal.ts'
import { RECONNECTS, withWayBack } from './watch.ts'

export interface BatchOptions extends ServerOptions, FilterOptions {
  version?: string
  resendUnknown?: boolean
  dryRun?: boolean
  detach?: boolean
}

const PARTICIPLES = { retry: 'retried', cancel: 'cancelled', migrate: 'migrated' }
// A log gets a line this often at most, where a terminal's one line is redrawn.
const LOG_INTERVAL_MS = 5_000

function describe({ action, dry_run, matched, done, failed }: Batch): string {
  const would = dry_run ? 'would be ' : ''
  const refused = failed > 0 ? `, ${failed} ${would}refused` : ''
  return `${done} of ${matched} ${matched === 1 ? 'run' : 'runs'} ${would}${PARTICIPLES[action]}${refused}`
}

function progressPrinter(): (batch: Batch) => void {
  let loggedAt = 0
  return (batch) => {
    if (batch.status === 'completed') return
    if (notes.canRedraw()) return notes.redraw(describe(batch))
    if (Date.now() - loggedAt < LOG_INTERVAL_MS) return
    loggedAt = Date.now()
    notes.line(describe(batch))
  }
}

async function followBatch(client: Client, id: string, options: ServerOptions): Promise<number> {
  const goesOn = `The batch goes on. To look at it: ${nextCommand(options, 'batch', 'attach', id)}`
  const batch = await withWayBack(goesOn, () =>
    client.batches.wait(id, { onProgress: progressPrinter(), retries: RECONNECTS }).finally(() => notes.redraw('')),
  )
  const { errors, failed } = batch
  if (options.json) results.json(batch)
  else {
    for (const { run_id, code, message } of errors) results.line(`${run_id}\t${code}\t${oneLine(message, 1000)}`, 'red')
    if (failed > errors.length) notes.line(`and ${failed - errors.length} more`, 'red')
    results.line(describe(batch))
  }
  return failed > 0 ? EXIT.failed : EXIT.ok
}

export async function startBatch(action: Batch['action'], options: BatchOptions): Promise<number> {
  const client = connect(options)
  const filter = filterOf(options)
  const given = Object.values(filter).filter((value) => value !== undefined)
  if (given.length === 0) throw misuse('give a filter, such as --workflow or --label. Add --help for all of them')
  if (given.includes('')) throw misuse('a filter is empty. Give it a value, or leave it out')
  const { version, resendUnknown: resend_unknown, dryRun: dry_run } = options
  const batch = await client.batches.create({ action, filter, version, resend_unknown, dry_run })
  if (!options.detach) {
    notes.line(`batch ${batch.id}`, 'dim')
    return followBatch(client, batch.id, options)
  }
  if (options.json) results.json(batch)
  else results.line(batch.id)
  return EXIT.ok
}

export async function attachToBatch(id: string, options: ServerOptions): Promise<number> {
  const client = connect(options)
  // First by itself, so that a server that was never there is not waited for.
  await client.batches.get(id)
  return followBatch(client, id, options)
}
