import type { RunListing } from '../client/index.ts'
import { printTable, readPages } from './lists.ts'
import { type FilterOptions, filterOf } from './options.ts'
import { connect, type ServerOptions } from './server.ts'
import { EXIT, results } from './terminal.ts'

export interface RunsOptions extends ServerOptions, FilterOptions {
  limit: number
  long?: boolean
}

const HEADINGS = ['ID', 'WORKFLOW', 'STATUS', 'CREATED', 'ERROR', 'LABELS']

const briefRow = (run: RunListing) => [run.id, run.workflow, run.status, run.created_at]

function longRow(run: RunListing): string[] {
  const labels = Object.entries(run.labels ?? {}).map(([name, value]) => `${name}:${value}`)
  return [...briefRow(run), run.error_code ?? '', labels.join(' ')]
}

export async function runs(options: RunsOptions): Promise<number> {
  const client = connect(options)
  const items = await readPages((page) => client.runs.list({ ...filterOf(options), ...page }), options.limit)
  if (options.json) results.json(items)
  // Scripts count on four columns.
  else printTable(HEADINGS, items.map(options.long || process.stdout.isTTY ? longRow : briefRow), 'no runs')
  return EXIT.ok
}
