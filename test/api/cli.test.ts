import { spawnSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { calls, startRig } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { buildCommand, root } from '../support/command.ts'
import { reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const { rondo, script, tool, role } = await startRig()
const { command, launch, cli, converse, project } = await buildCommand(rondo.url)

const single = (name: string, node: object) => chain(name, { work: node }, { output: '${ outputs.work }' })
const using = (name: string, protocol: string) => single(name, { type: 'compute', protocol })
const form = {
  type: 'object',
  required: ['ok', 'size', 'count'],
  properties: {
    ok: { type: 'boolean' },
    size: { enum: ['S', 'L'] },
    count: { type: 'integer', minimum: 1 },
    note: { type: 'string' },
  },
}
const HOSTILE = 'a\x1b]0;title\x07b\x9b2J\u202ec'
const expectHarmless = (text: string) => {
  for (const code of ['\x1b]', '\x07', '\x9b', '\u202e']) expect(text).not.toContain(code)
}

await rondo.publish('workflows', single('echo', { type: 'transform', value: '${ input }' }))
await rondo.publish('workflows', single('form', { type: 'human', prompt: `Order? ${HOSTILE}`, schema: form }))
await rondo.publish('workflows', single('listen', { type: 'wait', signal: 'go' }))
await rondo.publish('workflows', chain('doomed', { stop: { type: 'fail', code: 'sold_out', message: HOSTILE } }))

describe('validate and graph', () => {
  it("finds nothing wrong with this repository's own definitions", async () => {
    expect(await cli(['validate', '--strict'], { cwd: root })).toEqual({ code: 0, stdout: '', stderr: '' })
  })

  it('gives the place of each fault', async () => {
    const cwd = project({
      'workflows/a.yaml': 'name: a\nnodes:\n  one: { type: transform }\nedges:\n  - { from: start, to: onne }\n',
      'workflows/b.yaml': 'name: b\nnodes: [\n',
      'workflows/input.json': '{ "name": "not a definition" }',
    })
    const { code, stdout } = await cli(['validate'], { cwd })
    expect(code).toBe(1)
    expect(stdout).toMatch(
      /^workflows\/a.yaml:5:20: edges\[0\].to: no node "onne". Did you mean "one"\?\nworkflows\/b.yaml:\d+:\d+: /m,
    )
    expect(JSON.parse((await cli(['validate', '--json'], { cwd })).stdout)).toMatchObject({
      ok: false,
      files: [{ name: 'a' }, {}],
    })
  })

  it('knows bundled definitions, neighbours and defined protocols, and says what to do about others', async () => {
    const nodes = ['emotion', 'near', 'coded', 'unseen'].map((protocol) => [
      protocol,
      { type: 'compute', protocol, with: { text: 'Hi' } },
    ])
    const cwd = project({
      'workflows/a.yaml': chain('a', Object.fromEntries(nodes)),
      'workflows/protocols/near.yaml': { name: 'near', model: { prompt: 'Hi' } },
      'src/coded.ts': "export default defineProtocol({\n  name: 'coded',\n})",
    })
    const unseen = await cli(['validate', 'workflows/a.yaml'], { cwd })
    expect(unseen.stdout.trim().split('\n')).toEqual([expect.stringContaining('no protocol "unseen"')])
    expect(unseen.stderr).toContain('--protocol <name>')
    expect(await cli(['validate', '--protocol', 'unseen'], { cwd })).toEqual({ code: 0, stdout: '', stderr: '' })
  })

  it('draws a file as the server draws its name', async () => {
    const cwd = project({ 'echo.yaml': single('echo', { type: 'transform', value: '${ input }' }) })
    const drawn = await cli(['graph', 'echo.yaml'], { cwd })
    expect(drawn.stdout).toMatch(/^flowchart TD/)
    expect(await cli(['graph', 'echo'])).toEqual(drawn)
  })
})

describe('push', () => {
  it('publishes in dependency order, through a role that its own workflow uses', async () => {
    const cwd = project({
      'a.yaml': { name: 'hook', cron: '0 0 1 1 *', workflow: 'outer' },
      'b.yaml': single('outer', { type: 'subgraph', workflow: 'inner' }),
      'c.yaml': { name: 'boss', instructions: 'Lead.', tools: ['lookup'], workflows: ['inner'] },
      'd.yaml': single('inner', { type: 'agent', role: 'boss', goal: 'Go' }),
      'e.yaml': { name: 'lookup', model: { prompt: 'Hi' } },
    })
    const { code, stdout } = await cli(['push', '.'], { cwd })
    expect(code).toBe(0)
    expect(stdout.match(/(?<= )\w+(?= )/g)).toEqual(['lookup', 'inner', 'outer', 'hook', 'boss'])
    expect((await rondo.get('/v1/roles/boss')).body.definition.workflows).toEqual(['inner'])
  })

  it("publishes nothing beside a broken file, and places the server's refusals", async () => {
    const cwd = project({
      'a.yaml': using('fine', 'emotion'),
      'b.yaml': 'name: b\nnodes: 1',
      'c.yaml': using('c', 'gone'),
    })
    expect(await cli(['push', '.'], { cwd })).toMatchObject({ code: 1, stdout: '' })
    expect((await rondo.get('/v1/workflows/fine')).status).toBe(404)
    expect(await cli(['push', 'c.yaml'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^c.yaml:5:5: .*"gone"/),
    })
  })
})

describe('run', () => {
  it('takes input from a flag, a file or a pipe, and prints only the output', async () => {
    const cwd = project({ 'in.json': '\ufeff{"n":1}', 'in.yaml': 'n: 1' })
    for (const from of ['{"n":1}', '@in.json', '@in.yaml', '-']) {
      const input = from === '-' ? '{"n":1}' : undefined
      expect(await cli(['run', 'echo', '-i', from], { cwd, input })).toEqual({
        code: 0,
        stdout: '{\n  "n": 1\n}\n',
        stderr: '',
      })
    }
  })

  it('keeps the digits of a large integer', async () => {
    await rondo.publish('workflows', single('same_id', { type: 'transform', value: '${ input.id }' }))
    const { stdout } = await cli(['run', 'same_id', '--input', '{"id": 1234567890123456789}'])
    expect(stdout).toBe('1234567890123456789\n')
  })

  it('publishes a file with the neighbours that it needs, and no others', async () => {
    const cwd = project({
      'top.yaml': single('top', { type: 'subgraph', workflow: 'below' }),
      'below.yaml': single('below', { type: 'transform', value: 7 }),
      'aside.yaml': using('aside', 'emotion'),
    })
    expect(await cli(['run', 'top.yaml'], { cwd })).toMatchObject({ code: 0, stdout: '7\n' })
    expect((await rondo.get('/v1/workflows/aside')).status).toBe(404)
  })

  it('stops at a request without a terminal, and says how to go on', async () => {
    const stopped = await cli(['run', 'form'])
    expect(stopped).toMatchObject({ code: 3, stdout: '' })
    expectHarmless(stopped.stderr)
    const words = /rondo (answer \S+ \S+) '<json>'/.exec(stopped.stderr)[1].split(' ')
    expect(await cli([...words, '{}'])).toMatchObject({ code: 1, stderr: expect.stringContaining('does not fit') })
    const value = { ok: true, size: 'S', count: 1 }
    expect(JSON.parse((await cli([...words, JSON.stringify(value)])).stdout)).toEqual(value)

    const { id } = JSON.parse((await cli(['run', 'listen', '--json'])).stdout)
    expect(JSON.parse((await cli(['signal', id, 'go', '5'])).stdout)).toEqual({ name: 'go', data: 5 })
  })

  it('keeps control codes off the screen, and JSON intact', async () => {
    const failed = await cli(['run', 'doomed'])
    expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('failed at stop: sold_out') })
    const { stdout } = await cli(['run', 'echo', '-i', JSON.stringify({ text: HOSTILE })])
    expectHarmless(failed.stderr + stdout)
    expect(JSON.parse(stdout)).toEqual({ text: HOSTILE })
  })
})

describe('retry and fork', () => {
  it('lists calls of unknown outcome, and resends them all only when told to', async ({ onTestFinished }) => {
    const service = await startService()
    onTestFinished(service.stop)
    const held = ['/a', '/b'].map(service.hold)
    service.on('/check', () => Promise.all(held.map(({ arrived }) => arrived())).then(() => reply(400)))
    const names = ['a', 'b', 'check']
    const post = (name) => ({
      type: 'compute',
      protocol: 'http_request',
      with: { url: `${service.url}/${name}`, body: {} },
    })
    const branches = Object.fromEntries(names.map((name) => [name, post(name)]))
    await rondo.publish('workflows', chain('pay', { all: { type: 'parallel', branches } }, { output: 'paid' }))
    const counts = () => names.map((name) => service.callsTo(`/${name}`).length)

    const failed = await cli(['run', 'pay'])
    expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(':\n  all/a\n  all/b\n') })
    const [, id] = /cut off, too: rondo retry (\S+) --resend-unknown\n/.exec(failed.stderr)
    for (const name of names) service.on(`/${name}`, () => ({}))

    const again = await cli(['retry', id, '--json'])
    expect([again.code, JSON.parse(again.stdout).error.code, counts()]).toEqual([1, 'outcome_unknown', [1, 1, 2]])
    expect(await cli(['retry', id, '--resend-unknown'])).toEqual({ code: 0, stdout: '"paid"\n', stderr: '' })
    expect(counts()).toEqual([2, 2, 2])
    expect(await cli(['retry', id])).toMatchObject({ code: 1, stderr: expect.stringContaining('only a failed run') })
  })

  it('retries without waiting, and says nothing of unknown calls if there are none', async () => {
    const stop = { type: 'fail', code: 'odd', message: 'no' }
    await rondo.publish('workflows', chain('odd', { stop }))
    const { id } = await rondo.run('odd')
    expect(await cli(['retry', id, '-d'])).toEqual({ code: 0, stdout: `${id}\n`, stderr: '' })
    expect(await cli(['attach', id])).toEqual({ code: 1, stdout: '', stderr: `run ${id} failed at stop: odd: no\n` })
  })

  it('forks at an event, with the state that it had or another', async () => {
    const add = (total) => ({ type: 'transform', set: { total } })
    const rest = { state: { total: { reducer: 'sum', default: 0 } }, output: '${ state.total }' }
    await rondo.publish('workflows', chain('tally', { one: add(1), ten: add(10) }, rest))
    const { id } = await rondo.run('tally')
    const fork = ['fork', id, '--at', '3']
    expect(await cli(fork)).toEqual({ code: 0, stdout: '11\n', stderr: '' })
    expect((await cli([...fork, '--state', '{"total": 100}'])).stdout).toBe('110\n')
    const detached = (await cli([...fork, '-s', '-', '-d'], { input: '{"total": 5}' })).stdout.trim()
    expect((await rondo.settled(detached)).output).toBe(15)
    const refused = await cli([...fork, '-s', '{"totl": 1}', '--json'])
    expect([refused.code, JSON.parse(refused.stdout).error.code]).toEqual([1, 'invalid_state'])
  })
})

describe('runs, events and chat', () => {
  it('lists, follows and cancels a detached run', async () => {
    const id = (await cli(['run', 'listen', '-d', '-c', 'mine'])).stdout.trim()
    await until(async () => (await rondo.get('/v1/runs?conversation_id=mine')).body.items.length)
    expect((await cli(['runs', '-c', 'mine'])).stdout).toMatch(new RegExp(`^${id}\tlisten\t\\w+\t\\S+\n$`))
    const following = launch(process.execPath, [command, 'events', id, '--follow', '--json'])
    await until(() => following.seen.stdout.includes('run.waiting'), { timeoutMs: 40_000 })
    expect((await cli(['cancel', id])).code).toBe(0)
    const lines = (await following.ended).stdout.trim().split('\n')
    expect(lines.map((line) => JSON.parse(line))).toEqual(await rondo.events(id))
    expect((await cli(['events', id, '--after', '1'])).stdout).toMatch(/^2\t\S+\tnode.started\twork\t/)
  })

  it('ends quietly when its reader has left', async () => {
    const { id } = await rondo.run('echo')
    const { child, ended } = launch(process.execPath, [command, 'events', id])
    child.stdout.destroy()
    expect(await ended).toMatchObject({ code: 0, stderr: '' })
  })

  it('sends one message from a pipe', async () => {
    script(`Hello ${HOSTILE}`)
    const { code, stdout, stderr } = await cli(['chat'], { input: 'Hi' })
    expect({ code, stderr, stdout }).toEqual({ code: 0, stderr: '', stdout: expect.stringMatching(/^Hello a.*c\n$/) })
    expectHarmless(stdout)
  })
})

describe('mistakes', () => {
  it.each([
    [['rnu'], 2, 'Did you mean'],
    [['validate', 'nowhere'], 2, 'no file or folder nowhere'],
    [['run', 'echo', '-i', '{n:1}'], 2, 'the input is not JSON'],
    [['runs', '--url', 'localhost'], 2, 'must look like'],
    [['fork', 'any'], 2, '--at <seq>'],
    [['fork', 'any', '--at', '1', '-s', '[]'], 2, 'an object of channels'],
    [['run', 'ecoh'], 1, 'Did you mean "echo"'],
  ])('%j exits with %i', async (args, code, message) => {
    expect(await cli(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) })
  })

  it('says when no server answers, and sends its key', async () => {
    const mute = await startService({ '/v1/runs': (_, response) => void response.destroy() })
    const { code, stdout, stderr } = await cli(['runs', '--json', '--url', mute.url], { env: { RONDO_API_KEY: 'k' } })
    await mute.stop()
    expect([code, JSON.parse(stdout).error.code]).toEqual([4, 'unreachable'])
    expect(stderr).toContain(`no server answers at ${mute.url}`)
    expect(mute.calls[0].headers.authorization).toBe('Bearer k')
  })
})

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux')

describe.runIf(hasScript)('in a terminal', () => {
  it('shows progress, and asks field by field until the answer fits', async () => {
    const { code, stdout } = await converse('run form', [
      ['ok (y/n)', 'perhaps\r'],
      ['ok (y/n)', 'y\r'],
      ['size (S / L)', 'l\r'],
      ['count (integer)', '0\r'],
      ['count (integer)', '3\r'],
      ['note (text, optional)', '\r'],
    ])
    expect(code).toBe(0)
    expect(stdout).toContain('\x1b[32m✓ work')
    expect(JSON.parse(stdout.slice(stdout.lastIndexOf('{')))).toEqual({ ok: true, size: 'L', count: 3 })
    expectHarmless(stdout)
  })

  it.each([
    ['Ctrl-C', '\x03', 130, 'rondo attach'],
    ['Ctrl-D', '\x04', 3, 'rondo answer'],
  ])('leaves the run waiting at %s, and honours NO_COLOR', async (_, key, code, hint) => {
    const left = await converse('run form', [['ok (y/n)', key]], { NO_COLOR: '1' })
    expect(left).toMatchObject({ code, stdout: expect.stringContaining(hint) })
    expect(left.stdout).not.toMatch(/\[\d+m/)
  })

  it('chats, and asks for approval of a tool', async () => {
    await tool('pay', { approval: true })
    await role('payer', { tools: ['pay'] })
    script(calls(['pay', { cents: 5 }]), 'All paid.')
    const { code, stdout } = await converse('chat --role payer', [
      ['> ', 'Pay up\r'],
      ['(y/n)', 'y\r'],
      ['> ', '\x04'],
    ])
    expect(code).toBe(0)
    expect(stdout).toContain('pay {"cents":5}')
    expect(stdout.match(/All paid\./g)).toHaveLength(1)
  })
})
