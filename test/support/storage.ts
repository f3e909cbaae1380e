import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { DatabaseSync, type SQLInputValue } from 'node:sqlite'
import type { Untyped } from './client.ts'

export type Query = (sql: string, ...parameters: SQLInputValue[]) => Untyped[]

/**
 * Measures every Conversation object's database, and gives each to `inspect`, which must be synchronous.
 * It reads copies, so the server may be running, but the objects should be at rest.
 */
export function readStorage<T = undefined>(stateDir: string, inspect?: (query: Query) => T) {
  const objects = databaseFiles(stateDir).map((file) =>
    withCopy(file, (query) => ({
      id: basename(file, '.sqlite'),
      largestRowBytes: largestRowBytes(query),
      usedBytes: usedBytes(query),
      result: inspect?.(query) as T,
    })),
  )
  return {
    objects,
    results: objects.map((object) => object.result),
    largestRowBytes: objects.reduce((most, object) => Math.max(most, object.largestRowBytes), 0),
    usedBytes: objects.reduce((sum, object) => sum + object.usedBytes, 0),
  }
}

/** The database of each object of a class. */
export function databaseFiles(stateDir: string, className = 'Conversation'): string[] {
  return readdirSync(stateDir, { recursive: true, encoding: 'utf8' })
    .filter((path) => new RegExp(`-${className}[\\\\/][0-9a-f]{64}\\.sqlite$`).test(path))
    .map((path) => join(stateDir, path))
}

function withCopy<T>(file: string, read: (query: Query) => T): T {
  const dir = mkdtempSync(join(tmpdir(), 'rondo-storage-'))
  const copy = join(dir, 'copy.sqlite')
  try {
    copyFileSync(file, copy)
    if (existsSync(`${file}-wal`)) copyFileSync(`${file}-wal`, `${copy}-wal`)
    const database = new DatabaseSync(copy)
    try {
      return read((sql, ...parameters) => database.prepare(sql).all(...parameters))
    } finally {
      database.close()
    }
  } finally {
    rmSync(dir, { recursive: true, force: true })
  }
}

function largestRowBytes(query: Query): number {
  // A virtual table has no root page; its rows are counted in its shadow tables.
  const tables = query("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
  const sizes = tables.map((table) => {
    const columns = query('SELECT name FROM pragma_table_info(?)', table.name)
    const size = columns.map((column) => `ifnull(octet_length("${column.name}"), 0)`).join(' + ')
    return query(`SELECT ifnull(max(${size}), 0) AS bytes FROM "${table.name}"`)[0].bytes
  })
  return Math.max(0, ...sizes)
}

function usedBytes(query: Query): number {
  return query(
    `SELECT (page_count - freelist_count) * page_size AS bytes
     FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
  )[0].bytes
}
