import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { afterAll, expect, it, vi } from 'vitest'
import { startRondo } from '../support/server.ts'
import { chain } from '../support/workflows.ts'

// Three of these tests build a Worker of their own.
vi.setConfig({ testTimeout: 180_000 })

const root = resolve(import.meta.dirname, '../..')
mkdirSync(join(root, '.build'), { recursive: true })
const home = mkdtempSync(join(root, '.build', 'library-'))
afterAll(() => rmSync(home, { recursive: true, force: true }))

function write(name: string, text: string): string {
  // The package's main entry differs in the same way between a Worker and Node.
  const main = text.includes('createRondo') ? '/index.ts' : '/define.ts'
  const local = text.replace(
    /from 'rondo(\/\w+)?'/g,
    (_, part) => `from '../../src${part && part !== '/core' ? `${part}/index.ts` : main}'`,
  )
  writeFileSync(join(home, name), local)
  return join(home, name)
}

const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: home })

const read = (path: string) => readFileSync(join(root, path), 'utf8')
const pages = read('docs/library.md') + read('docs/protocols.md')
for (const [, name, text] of pages.matchAll(/^```ts\n\/\/ (\S+)\n([\s\S]*?)^```$/gm)) write(name, text)

it("runs the manual's Worker, called by the manual's client", async ({ onTestFinished }) => {
  const rondo = await startRondo({ entry: join(home, 'worker.ts') })
  onTestFinished(rondo.stop)
  const { buy } = await import(join(home, 'buy.ts'))
  expect(await buy(rondo.url)).toEqual({ paid: 600 })
  expect((await rondo.run('order', { tea: 'assam' })).error).toMatchObject({ code: 'sold_out' })
  expect((await rondo.run('order', { tea: 'sencha', cups: 0 })).error).toMatchObject({ code: 'invalid_input' })
})

it("runs the manual's query of D1", async ({ onTestFinished }) => {
  const manual = read('docs/protocols.md')
  const table = /'(CREATE TABLE.*)'/.exec(manual)?.[1]
  const rows = "INSERT INTO orders VALUES ('local', 'a1', 'paid', 300), ('other', 'b2', 'paid', 900)"
  const entry = write(
    'orders.js',
    `import { createRondo } from 'rondo'
    import { findOrder } from './find-order.ts'
    const fill = (_, { env }) => env.ORDERS.exec(${JSON.stringify(`${table}\n${rows}`)})
    const rondo = createRondo({ protocols: [findOrder, { name: 'fill', load: async () => ({ default: fill }) }] })
    export const { Conversation, Tenant, UserMemory, ProviderHealth } = rondo
    export default rondo.worker`,
  )
  const config = write('orders.toml', read('bench/workers/core.toml') + /```toml\n([^`]*)/.exec(manual)?.[1])
  const rondo = await startRondo({ entry, config })
  onTestFinished(rondo.stop)
  for (const protocol of ['fill', 'find_order']) {
    const call = { type: 'compute', protocol, with: '${ input }' }
    await rondo.publish('workflows', chain(protocol, { call }, { output: '${ outputs.call }' }))
  }
  await rondo.run('fill')
  expect((await rondo.run('find_order', { id: 'a1' })).output).toEqual({ status: 'paid', cents: 300 })
  for (const id of ['b2', "' OR ''='"]) expect((await rondo.run('find_order', { id })).error.code).toBe('no_such_order')
})

it("passes the manual's tests in plain Node", async () => {
  await build({
    entryPoints: [join(home, 'order.test.ts')],
    outfile: join(home, 'checks.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    loader: { '.yaml': 'text' },
  })
  expect((await node('--test-reporter=tap', 'checks.mjs')).stdout).toContain('# pass 2')
})

it('does not start a Worker with a broken definition, and names it', async () => {
  const entry = write(
    'broken.ts',
    `import { createRondo } from 'rondo'
    const rondo = createRondo({ workflows: [{ name: 'torn', nodes: { a: { type: 'transfrom' } }, edges: [] }] })
    export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo
    export default rondo.worker`,
  )
  await expect(startRondo({ entry })).rejects.toThrow(/torn.*given to createRondo[\s\S]*nodes.a.type/)
})

it("has types that take the manual's examples and refuse mistakes", async () => {
  const flow = (nodes: string, edges = '') => `defineWorkflow({ name: 'w', nodes: { ${nodes} }, edges: [${edges}] })`
  const protocol = (run: string) =>
    `defineProtocol({ name: 'p', input: z.object({ n: z.number() }), output: z.string(), run: ${run} })`
  const sound = [
    flow(
      "a: { type: 'map', over: [1], each: { type: 'transform' } }",
      "{ from: 'a', switch: 'output', cases: { x: 'end' } }",
    ),
    "runWorkflow('w', { protocols: { p: ({ n }: { n: number }) => n, q: (_, { sleep }) => sleep('1s') } })",
  ]
  const mistaken = [
    flow("a: { type: 'transform' }", "{ from: 'start', to: 'b' }"),
    flow("a: { type: 'compute' }"),
    flow("a: { type: 'map', over: [1], each: { type: 'human', promt: '' } }"),
    flow("a: { type: 'transform', on_failure: [{ fallback: { type: 'nonesuch' } }] }"),
    protocol('({ n }) => n'),
    protocol('({ m }) => m'),
  ]
  const imports =
    "import * as z from 'zod'\nimport { defineProtocol, defineWorkflow, runWorkflow } from 'rondo/testing'"
  write('types.ts', [imports, ...sound, ...mistaken.map((line) => `// @ts-expect-error\n${line}`)].join('\n'))
  write(
    'tsconfig.json',
    JSON.stringify({ extends: '../../tsconfig.json', include: ['*.ts', '../../workflows/*.d.ts'] }),
  )
  const { stdout } = await node(join(root, 'node_modules/typescript/bin/tsc')).catch((error) => error)
  expect(stdout).toBe('')
})
