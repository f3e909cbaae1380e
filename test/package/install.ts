import assert from 'node:assert/strict'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { after, before, describe, it } from 'node:test'
import { pathToFileURL } from 'node:url'
import { startModel } from '../../bench/model.ts'
import { eventually, serving, sh } from './shell.ts'

const root = resolve(import.meta.dirname, '../..')
const scratch = mkdtempSync(join(tmpdir(), 'rondo-package-'))
const RONDO = 'node_modules/.bin/rondo'

const read = (...path: string[]) => readFileSync(join(...path), 'utf8')
function write(folder: string, path: string, text: string) {
  mkdirSync(dirname(join(folder, path)), { recursive: true })
  writeFileSync(join(folder, path), text)
}

const blocks = [...read(root, 'docs/tutorial.md').matchAll(/^```\w+\n([\s\S]*?)\n```$/gm)].map(([, text = '']) => text)
/** The tutorial's first block that holds `words`, or a later one. */
function block(words: string, offset = 0): string {
  const index = blocks.findIndex((text) => text.includes(words))
  assert.notEqual(index, -1, `the tutorial has no "${words}"`)
  return blocks[index + offset] ?? ''
}
const steps = (words: string) => block(words).replaceAll('\n', ' && ')
const shown = (text: string) => new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replaceAll('…', '.*'))

const echo = (word: string, to = 'say') =>
  `name: echo\nnodes:\n  say: { type: transform, value: ${word} }\nedges:\n  - { from: start, to: ${to} }\noutput: "\${ outputs.say }"\n`

async function outputOf(url: string, workflow: string): Promise<unknown> {
  const response = await fetch(`${url}/v1/runs?wait=30`, { method: 'POST', body: JSON.stringify({ workflow }) })
  return ((await response.json()) as { output: unknown }).output
}

async function assertConsole(url: string) {
  const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())?.[1]
  assert.ok(script, 'the page has no script')
  assert.match((await fetch(new URL(script, url))).headers.get('content-type') ?? '', /javascript/)
}

const sources: Record<string, () => Promise<string>> = {
  async 'npm pack'() {
    await sh(root, `npm pack --pack-destination '${scratch}'`)
    return join(scratch, readdirSync(scratch).find((name) => name.endsWith('.tgz')) ?? '')
  },
  async 'a Git URL'() {
    const repository = join(scratch, 'repository')
    const files = (await sh(root, 'git ls-files -z --cached --others --exclude-standard')).split('\0')
    for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file))
    const commit = '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm tree'
    await sh(repository, `git init -q && git add -A && git ${commit}`)
    return `git+${pathToFileURL(repository)}`
  },
}

after(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }))

for (const [title, source] of Object.entries(sources)) {
  describe(`installed from ${title}`, () => {
    const home = mkdtempSync(join(scratch, 'home-'))
    const folder = join(home, 'empty')
    const project = join(home, 'my-app')

    before(async () => {
      write(folder, 'package.json', '{}')
      await sh(folder, `npm install '${await source()}'`)
    })

    it('imports in Node, and validates without Wrangler', async () => {
      const program = `
        import { compile, defineProtocol, defineWorkflow } from 'rondo'
        import { builtins } from 'rondo/builtins'
        import { commerce } from 'rondo/commerce'
        import { defineExtension } from 'rondo/core'
        import { createClient } from 'rondo/client'
        import { orchestratorContract, runWorkflow } from 'rondo/testing'
        import { createRequire } from 'node:module'
        createRequire(import.meta.url)('rondo/schemas/workflow.json')
        const text = ${JSON.stringify(echo('one'))}
        console.log(compile(text).ok, (await runWorkflow(text, { extensions: [builtins, defineExtension(commerce)] })).output)`
      write(folder, 'imports.mjs', program)
      assert.match(await sh(folder, 'node imports.mjs'), /^true one$/m)
      write(folder, 'wrong.yaml', echo('one', 'sayy'))
      assert.match(await sh(folder, `! ${RONDO} validate wrong.yaml`), /wrong\.yaml:5:\d+.*Did you mean "say"/)
    })

    it('serves a folder that has no project, and follows its workflows', () =>
      serving(folder, `${RONDO} dev --port 0`, async (url, output) => {
        await assertConsole(url)
        assert.match(output(), /orders go to a sandbox/)
        for (const word of ['one', 'two']) {
          write(folder, 'workflows/echo.yaml', echo(word))
          await eventually(async () => assert.equal(await outputOf(url, 'echo'), word))
        }
        write(folder, 'workflows/echo.yaml', echo('three', 'sayy'))
        await eventually(() => assert.match(output(), /workflows\/echo\.yaml:5:\d+: error: .*Did you mean "say"/))
        write(folder, 'workflows/other.yaml', echo('four').replace('echo', 'other'))
        await eventually(async () => assert.equal(await outputOf(url, 'other'), 'four'))
        assert.equal(await outputOf(url, 'echo'), 'two')
        assert.ok(existsSync(join(folder, '.wrangler/state')))
      }))

    it('creates a project, and never overwrites one', async () => {
      await sh(home, steps(' init ').replace('rondo/bin', 'empty/node_modules/rondo/bin'))
      assert.match(JSON.parse(read(project, 'package.json')).dependencies.rondo, /^file:/)
      write(home, 'taken/src/worker.ts', 'mine')
      assert.match(await sh(folder, `! ${RONDO} init ../taken`), /already has src\/worker\.ts/)
      assert.deepEqual([readdirSync(join(home, 'taken')), read(home, 'taken/src/worker.ts')], [['src'], 'mine'])
    })

    it('serves the project as the tutorial shows', () =>
      serving(project, `${block('npm run dev')} -- --port 0`, async (url, output) => {
        const ask = (words: string) => sh(project, block(words).replace('http://127.0.0.1:8787', url))
        const follow = async (words: string) => assert.match(await ask(words), shown(block(words, 1)))
        await assertConsole(url)
        await follow('"workflow": "hello"')
        assert.doesNotMatch(output(), /sandbox/)
        write(project, 'workflows/crowd.yaml', block('name: crowd'))
        await eventually(() => follow('"workflow": "crowd"'))
        write(project, 'workflows/crowd.yaml', block('name: crowd').replace('greet', 'gret'))
        await eventually(() => assert.match(output(), shown(block('"gret"'))))
        write(project, 'src/protocols.ts', read(project, 'src/protocols.ts').replace('Hello', 'Howdy'))
        await eventually(async () => assert.match(await ask('"workflow": "crowd"'), /Howdy, Alan/))
      }))

    it('runs a file as it is now, and leaves no copy that would hide later edits', () =>
      serving(project, `${block('npm run dev')} -- --port 0`, async (url) => {
        const rondo = (words: string) => sh(project, `${RONDO} ${words} --url ${url}`)
        for (const word of ['one', 'two']) {
          write(project, 'workflows/echo.yaml', echo(word))
          assert.equal(await rondo('run workflows/echo.yaml'), `"${word}"\n`)
        }
        write(project, 'workflows/echo.yaml', echo('three'))
        await eventually(async () => assert.equal(await outputOf(url, 'echo'), 'three'))

        assert.match(await rondo('push workflows/echo.yaml'), /warning: .* hides .*rondo delete workflow echo/)
        write(project, 'workflows/echo.yaml', echo('four'))
        assert.match(await rondo('run workflows/echo.yaml'), /hides[\s\S]*"four"/)
        await rondo('delete workflow echo')
        write(project, 'workflows/echo.yaml', echo('five'))
        await eventually(async () => assert.equal(await outputOf(url, 'echo'), 'five'))
      }))

    it("calls a model through a library that is not in the Worker's main file", async (t) => {
      const model = await startModel()
      t.after(model.stop)
      const vars = Object.entries(model.vars).map(([name, value]) => `--var ${name}:${value}`)
      await serving(project, `${block('npm run dev')} -- --port 0 ${vars.join(' ')}`, async (url) => {
        const nodes = '{ ask: { type: agent, role: writer, goal: Say hello } }'
        write(
          project,
          'workflows/echo.yaml',
          `name: echo\nnodes: ${nodes}\nedges: [{ from: start, to: ask }]\noutput: answered`,
        )
        await eventually(async () => assert.equal(await outputOf(url, 'echo'), 'answered'))
      })
    })

    it("passes the project's tests and type check", async () => {
      assert.match(await sh(project, steps('npm test')), /pass 2/)
    })

    it('deploys what is in workflows/, unless it is wrong', async () => {
      const deploy = block('--dry-run')
      write(project, 'workflows/echo.yaml', echo('one', 'sayy'))
      assert.match(await sh(project, `! ${deploy}`), /workflows\/echo\.yaml:5:\d+: error/)
      write(project, 'workflows/echo.yaml', echo('only_in_this_project'))
      write(project, 'workflows/crowd.yaml', block('name: crowd'))
      await sh(project, `${deploy} --outdir out`)
      assert.ok(read(project, 'out/worker.js').includes('only_in_this_project'))
      assert.doesNotMatch(read(project, 'out/worker.js'), /beckn|node_modules\/(compromise|@ai-sdk)/i)
    })

    it('checks workflows that are written in TypeScript before the Worker starts', async () => {
      const worker = read(project, 'src/worker.ts')
      const withNode = (node: object) => {
        const typed = { name: 'typed', nodes: { one: node }, edges: [{ from: 'start', to: 'one' }] }
        const workflows = `workflows: [...definitions.workflows, ${JSON.stringify(typed)}]`
        write(project, 'src/worker.ts', worker.replace('...definitions,', `$& ${workflows},`))
      }
      withNode({ type: 'transform', value: '${ 1 + }' })
      for (const command of [block('--dry-run'), `${RONDO} validate`])
        assert.match(await sh(project, `! ${command}`), /src\/worker\.ts:.*the workflow "typed", nodes\.one\.value/)
      withNode({ type: 'compute', protocol: 'gret' })
      assert.match(await sh(project, `${RONDO} validate`), /warning: the workflow "typed".*Did you mean "greet"/)
      write(project, 'src/worker.ts', worker)
      assert.equal(await sh(project, `${RONDO} validate --strict`), '')
    })

    it('refuses what its Worker lacks, until the extensions are added as the manual shows', async () => {
      const deploy = block('--dry-run')
      const calling = (protocol: string) =>
        echo('one').replace('transform, value: one', `compute, protocol: ${protocol}, with: { text: Good }`)
      write(project, 'workflows/echo.yaml', calling('emotion'))
      for (const command of [deploy, `${RONDO} validate`])
        assert.match(await sh(project, `! ${command}`), /no protocol "emotion"\. It comes with rondo\/builtins/)
      write(project, 'workflows/tracker.yaml', 'name: tracker\nmcp: { url: "https://example.com/mcp" }')
      for (const command of [deploy, `${RONDO} validate`])
        assert.match(await sh(project, `! ${command}`), /tracker\.yaml:2:\d+.*come with rondo\/mcp/)

      const manual = (language: string) =>
        read(root, 'docs/extensions.md').split(`\`\`\`${language}\n`)[1]?.split('```')[0] ?? ''
      const own = "{ name: 'own', manifests: ['name: ping\\nhttp: { url: \"https://example.com\" }'] as string[] }"
      write(project, 'src/extensions.ts', manual('ts').replace('commerce]', `commerce, ${own}]`))
      write(project, 'src/worker.ts', read(project, 'src/worker.ts').replace('ProviderHealth', '$&, BecknMailbox'))
      const commented = manual('toml').replace(/^(?=.)/gm, '# ')
      assert.ok(read(project, 'wrangler.toml').endsWith(commented))
      write(project, 'wrangler.toml', read(project, 'wrangler.toml').replace(commented, manual('toml')))
      await sh(project, `${RONDO} validate && ${steps('npm test')}`)
      write(project, 'workflows/pinger.yaml', calling('ping').replace('echo', 'pinger'))
      await sh(project, deploy)
      await serving(project, `${block('npm run dev')} -- --port 0`, async (url) => {
        assert.match(JSON.stringify(await outputOf(url, 'echo')), /positive/)
        const body = JSON.stringify({ query: 'Book a cab from MG Road to the airport' })
        assert.match(await (await fetch(`${url}/v1/intents`, { method: 'POST', body })).text(), /search_completed/)
      })
    })
  })
}
