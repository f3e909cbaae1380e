import { formatIssue } from '../base/issue.ts'
import { singular } from '../catalog/entry.ts'
import type { DefinitionVersion, Kind } from '../client/index.ts'
import { printTable, readPages } from './lists.ts'
import { connect, type ServerOptions } from './server.ts'
import { EXIT, notes, results } from './terminal.ts'

const rowOf = ({ version, published_at, current, bundled }: DefinitionVersion) => [
  version,
  published_at ?? (bundled ? 'bundled' : '-'),
  current ? 'current' : '',
]

export async function versions(kind: Kind, name: string, options: ServerOptions & { limit: number }): Promise<number> {
  const { catalog } = connect(options)
  const items = await readPages((page) => catalog.versions(kind, name, page), options.limit)
  if (options.json) results.json(items)
  else printTable(['VERSION', 'PUBLISHED', ''], items.map(rowOf), 'no versions')
  return EXIT.ok
}

export async function rollback(
  kind: Kind,
  name: string,
  version: string,
  options: ServerOptions & { ifMatch?: string },
): Promise<number> {
  const published = await connect(options).catalog.rollback(kind, name, version, { ifMatch: options.ifMatch })
  if (options.json) results.json(published)
  else {
    for (const issue of published.warnings) notes.line(`warning: ${formatIssue(issue)}`, 'yellow')
    results.line(`${singular(kind)} ${published.name} ${published.version}`)
  }
  return EXIT.ok
}

export async function remove(kind: Kind, name: string, options: ServerOptions & { ifMatch?: string }): Promise<number> {
  await connect(options).catalog.delete(kind, name, { ifMatch: options.ifMatch })
  if (options.json) results.json({ kind, name, deleted: true })
  else results.line(`deleted ${singular(kind)} ${name}`)
  return EXIT.ok
}
