import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { buildWorker } from '../support/build.ts'
import { startRondo } from '../support/server.ts'
import { checkoutSurface } from './surface/checkout.ts'
import { serverSurface } from './surface/server.ts'
import snapshot from './surface/snapshot.json' with { type: 'json' }

const { settings, ...released } = snapshot

it('keeps every route, MCP tool, definition key, bundled definition, export, script and flag of the release', async () => {
  const rondo = await startRondo()
  onTestFinished(rondo.stop)
  const parts = await Promise.all([serverSurface(rondo), checkoutSurface(resolve(import.meta.dirname, '../..'))])
  const today = Object.assign({}, ...parts)
  const gone = Object.entries<string[]>(released).flatMap(([subject, names]) =>
    today[subject]
      ? names.filter((name) => !today[subject].includes(name)).map((name) => `${subject}: ${name}`)
      : subject,
  )
  expect(gone).toEqual([])
})

it("names every setting of the release in the Worker's code", async () => {
  const { dir, modules } = await buildWorker()
  const code = modules.map(({ path }) => readFileSync(join(dir, path), 'utf8')).join('\n')
  // As a key or a property, since a message may go on naming a setting that nothing reads.
  expect(settings.filter((name) => !new RegExp(`[{,]\\s*${name}:|\\.${name}\\b`).test(code))).toEqual([])
})
