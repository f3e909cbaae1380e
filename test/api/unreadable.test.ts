import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { deserialize } from 'node:v8'
import { expect, it } from 'vitest'
import { decode, encode } from '../../src/conversation/storage/codec.ts'
import { asStored, whileStopped } from '../support/remains.ts'
import {
  answer,
  ask,
  call,
  define,
  ended,
  listen,
  parallel,
  paths,
  pay,
  read,
  retry,
  rondo,
  run,
  service,
  start,
  useWorkbench,
} from './workbench.ts'

useWorkbench()

function databasesOf(dir, className) {
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' })
  return files
    .filter((path) => new RegExp(`-${className}[\\\\/]\\w{64}\\.sqlite$`).test(path))
    .map((path) => join(dir, path))
}

/** Edits the text of the definitions that runs have pinned, as if this release read them otherwise. */
const editPinned = (from, to) =>
  whileStopped(rondo, (dir) => {
    for (const file of databasesOf(dir, 'Conversation')) {
      using database = new DatabaseSync(file)
      const edit = (bytes) =>
        new Uint8Array(encode(JSON.parse(JSON.stringify(decode(bytes).entry).replace(from, to))).bytes)
      const query = "SELECT key, value FROM _cf_KV WHERE key LIKE 'bundle/%' OR key = 'meta'"
      for (const { key, value } of database.prepare(query).all()) {
        const stored = deserialize(value)
        const bundles = stored.inline?.bundles ?? {}
        for (const hash in bundles) bundles[hash] = edit(bundles[hash])
        database
          .prepare('UPDATE _cf_KV SET value = ? WHERE key = ?')
          .run(asStored(key === 'meta' ? stored : edit(stored)), key)
      }
    }
  })

it.each([
  ['a node', '"type":"human"', '"type":"person"'],
  ['an edge', '"from":["gate"]', '"source":["gate"]'],
  ['an expression', '${ 1 + 1 }', '${ 1 ++ }'],
  ['the list of nodes', '"nodes":', '"steps":'],
  ['a manifest', '"idempotent":false', '"safe":false'],
])('fails a run when %s cannot be read, and lets /retry go on once it can', async (_, from, to) => {
  const book = call('book', { compensate: call('unbook') })
  const waiting = await run({ book, gate: listen('go'), approve: ask('Pay ${ 1 + 1 }?'), charge: pay('charge') })
  await editPinned(from, to)
  const failed = await read(waiting)
  expect(failed).toMatchObject({
    status: 'failed',
    waiting: [],
    error: { code: 'invalid_definition', details: { compensation: [{ node: 'book' }] } },
  })
  expect((await rondo.post(`/v1/runs/${failed.id}/signals`, { name: 'go' })).status).toBe(409)
  expect((await retry(failed)).error.code).toBe('invalid_definition')
  expect((await rondo.get(`/v1/runs/${failed.id}/state?at=2`)).status).toBe(200)
  expect(paths()).toEqual(['book'])

  await editPinned(to, from)
  await retry(failed)
  const asking = (await rondo.post(`/v1/runs/${failed.id}/signals?wait=30`, { name: 'go' })).body
  expect([(await answer(asking, true)).status, paths()]).toEqual(['completed', ['book', 'charge']])
})

it('lists the calls that such a run had in flight', async () => {
  const held = service.hold('/charge')
  const started = await start({ both: parallel({ charge: pay('charge'), approve: ask('Well?') }) })
  await held.arrived()
  await editPinned('"type":"parallel"', '"type":"together"')
  expect((await ended(started)).error).toMatchObject({
    code: 'invalid_definition',
    details: { unknown: [{ path: 'both/charge' }] },
  })
})

it('starts no run of a published workflow that cannot be read, and lets it be published again', async () => {
  const nodes = { approve: ask('Pay?'), charge: pay('charge') }
  const name = await define(nodes)
  await whileStopped(rondo, (dir) => {
    using tenant = new DatabaseSync(databasesOf(dir, 'Tenant')[0])
    // A version that KV has never heard of, so the tenant's own copy is read.
    tenant.prepare("UPDATE names SET listing = json_set(listing, '$.version', 'old') WHERE name = ?").run(name)
    tenant
      .prepare(
        `UPDATE contents SET version = 'old', body = CAST(replace(CAST(body AS TEXT), '"human"', '"person"') AS BLOB) WHERE name = ?`,
      )
      .run(name)
  })
  const { status, body } = await rondo.post('/v1/runs?wait=30', { workflow: name })
  expect([status, body.code, paths()]).toEqual([422, 'invalid_definition', []])
  await define(nodes, { name })
  expect((await rondo.run(name)).status).toBe('waiting')
})
