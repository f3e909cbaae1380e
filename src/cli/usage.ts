import type { UsageItem, UsageQuery } from '../client/index.ts'
import { printTable, readPages } from './lists.ts'
import { connect, type ServerOptions } from './server.ts'
import { EXIT, results } from './terminal.ts'

export interface UsageOptions extends ServerOptions, Pick<UsageQuery, 'from' | 'to'> {
  groupBy: NonNullable<UsageQuery['group_by']>
}

const HEADINGS = ['RUNS', 'FAILED', 'INPUT TOKENS', 'OUTPUT TOKENS', 'USD']

const rowOf = ({ key, runs, failed, input_tokens, output_tokens, cost }: UsageItem) => [
  key ?? '-',
  ...[runs, failed, input_tokens, output_tokens].map(String),
  cost?.toFixed(6) ?? '-',
]

export async function usage(options: UsageOptions): Promise<number> {
  const client = connect(options)
  const { groupBy: group_by, from, to } = options
  const items = await readPages((page) => client.usage.get({ group_by, from, to, ...page }))
  if (options.json) results.json(items)
  else printTable([group_by.replace(/^label:/, '').toUpperCase(), ...HEADINGS], items.map(rowOf), 'no runs')
  return EXIT.ok
}
