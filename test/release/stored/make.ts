// Makes format-1.bin with the release's own code: node test/release/stored/make.ts <checkout of the release>
import assert from 'node:assert/strict'
import { deserialize } from 'node:v8'
import { type Rondo, startRondo } from '../../support/server.ts'
import { readStorage } from '../../support/storage.ts'
import { buildRelease } from '../release.ts'
import { pack } from './archive.ts'
import { startOutside, VARS } from './outside.ts'
import { play } from './scenario.ts'

const build = await buildRelease('test/support/worker.ts')
const outside = await startOutside(() => rondo)
const rondo: Rondo = await startRondo({ build, vars: VARS, outbound: outside.url })
try {
  const recording = await play(rondo, outside)
  const metas = readStorage(rondo.stateDir, (query) => query("SELECT value FROM _cf_KV WHERE key = 'meta'")).results
  const isUnlisted = metas.flat().some(({ value }) => deserialize(value).unlisted.length > 0)
  assert(isUnlisted, "The kill came after the last run had reached the tenant's list. Try again.")
  pack(rondo.stateDir, recording)
} finally {
  await Promise.all([rondo.stop(), outside.stop()])
}
