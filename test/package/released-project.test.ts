import assert from 'node:assert/strict'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { after, before, describe, it } from 'node:test'
import snapshot from '../release/surface/snapshot.json' with { type: 'json' }
import { serving, sh } from './shell.ts'

const root = resolve(import.meta.dirname, '../..')
const project = mkdtempSync(join(tmpdir(), 'rondo-released-project-'))

/** A module that passes on each export that the release's entry had, and so compiles only if they are all there. */
const exportsOf = (entry: string) => `export { ${snapshot[`exports of ${entry}`].join(', ')} } from '${entry}'\n`

describe("the project that the release's `rondo init` made, with today's package", () => {
  before(async () => {
    cpSync(join(root, 'test/release/project'), project, { recursive: true })
    cpSync(join(root, 'test/release/programs'), join(project, 'test'), { recursive: true })
    for (const entry of ['rondo', 'rondo/client', 'rondo/testing', 'rondo/definitions'])
      writeFileSync(join(project, 'test', `exports-of-${entry.replace('/', '-')}.ts`), exportsOf(entry))
    const vendor = join(project, 'vendor')
    mkdirSync(vendor)
    await sh(root, `npm pack --pack-destination '${vendor}'`)
    renameSync(join(vendor, readdirSync(vendor)[0]), join(vendor, 'rondo.tgz'))
    await sh(project, 'npm install')
  })
  after(() => rmSync(project, { recursive: true, force: true, maxRetries: 5 }))

  it("type-checks, with programs that use the release's types", async () => {
    await sh(project, 'npm run typecheck')
  })

  it('passes its tests', async () => {
    assert.match(await sh(project, 'npm test'), /pass 5/)
    await sh(
      project,
      `node_modules/.bin/rondo-node --import ./test/exports-of-rondo-client.ts test/exports-of-rondo-testing.ts`,
    )
  })

  it('builds for a deploy', async () => {
    await sh(project, 'npm run deploy -- --dry-run --outdir out')
    assert.match(readFileSync(join(project, 'out/worker.js'), 'utf8'), /Greet someone, and ask first/)
  })

  it('builds with a workflow in its code that is whole only with the settings of the Worker', async () => {
    const path = join(project, 'src/worker.ts')
    const worker = readFileSync(path, 'utf8')
    for (const env of ['env', 'process.env']) {
      const nap = `{ name: 'nap', nodes: { a: { type: 'wait', for: ${env}.NAP } }, edges: [{ from: 'start', to: 'a' }] }`
      const edited = worker.replace('...definitions,', `$& workflows: [${nap}],`)
      writeFileSync(path, `import { env } from 'cloudflare:workers'\n${edited}`)
      assert.match(await sh(project, 'npm run deploy -- --dry-run'), /warning: .*"nap".*without the Worker's settings/)
    }
    writeFileSync(path, worker)
  })

  it('runs its workflow, the bundled ones and a search of the sandbox', () =>
    serving(project, 'npm run dev -- --port 0', async (url) => {
      const program = `import { greet } from './test/client.ts'; console.log((await greet('${url}', 'Ada')).run.output)`
      writeFileSync(join(project, 'greet.js'), program)
      assert.match(await sh(project, 'node_modules/.bin/rondo-node greet.js'), /text: 'Hello, Ada!', approved: true/)

      const post = async (path: string, body: object) =>
        (await fetch(url + path, { method: 'POST', body: JSON.stringify(body) })).json()
      const analysis = await post('/v1/runs?wait=30', { workflow: 'analyze_only', input: { text: 'I love tea.' } })
      assert.equal(analysis.status, 'completed')
      const search = await post('/v1/intents', { query: 'Book me a cab from MG Road to the airport' })
      assert.ok(search.results.offers.length > 0)
      assert.match(await (await fetch(url)).text(), /<script/)
    }))
})
