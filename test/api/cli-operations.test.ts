import { describe, expect, it, onTestFinished } from 'vitest'
import { startRig } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { buildCommand } from '../support/command.ts'
import { postTo } from '../support/outline.ts'
import { startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

const { rondo, service, script } = await startRig()
const { command, launch, cli, converse, project } = await buildCommand(rondo.url)

const single = (name, node) => chain(name, { work: node }, { output: '${ outputs.work }' })
const publish = (name, node) => rondo.publish('workflows', single(name, node))
const current = async (name) => (await rondo.get(`/v1/workflows/${name}`)).body.version
const json = async (...args) => JSON.parse((await cli([...args, '--json'])).stdout)
const listed = (query, count) => until(async () => (await rondo.get(`/v1/runs?${query}`)).body.items.length === count)
const LISTEN = { type: 'wait', signal: 'go' }

describe('labels, filters and usage', () => {
  it('finds a run by each filter', async () => {
    await publish('doomed', { type: 'fail', code: 'sold_out', message: 'No' })
    await rondo.run('doomed')
    const labels = ['-l', 'order:a:1&b', '--label', 'note=x']
    const { id, created_at } = await json('run', 'doomed', '--user', 'ada', ...labels)
    await listed('error_code=sold_out', 2)
    const filters = ['--user', 'ada', '--error-code', 'sold_out', '--created-after', created_at, '-q', 'a:1&b']
    const { stdout } = await cli(['runs', '--long', ...labels, ...filters])
    expect(stdout.split('\t')).toEqual([id, 'doomed', 'failed', created_at, 'sold_out', 'order:a:1&b note:x\n'])
    expect(await json('runs', '--user', 'ada', '--created-before', created_at)).toEqual([])
    expect((await converse('runs --user ada', [])).stdout).toMatch(/ERROR +LABELS.*sold_out +order:/s)
    expect((await cli(['usage', '--group-by', 'user_id'])).stdout).toBe('ada\t1\t1\t0\t0\t-\n-\t1\t1\t0\t0\t-\n')
    expect(await json('usage', '--to', '2020-01-01')).toEqual([])
  })

  it('labels a turn', async () => {
    script('Hello.')
    expect((await json('chat', 'Hi', '-l', 'desk:3')).labels).toEqual({ desk: '3' })
  })
})

describe('versions', () => {
  it('migrates a run, and rolls back only from the version named', async () => {
    await publish('moving', LISTEN)
    const { id, version: first } = await rondo.run('moving')
    await publish('moving', { ...LISTEN, timeout: '9d' })
    const second = await current('moving')
    expect(await cli(['migrate', id])).toMatchObject({ code: 0, stdout: `${second}\n` })
    expect((await json('migrate', id, '--version', first)).version).toBe(first)

    const back = ['rollback', 'workflow', 'moving', first, '--if-match']
    expect((await json(...back, first)).error.code).toBe('precondition_failed')
    expect((await cli([...back, second])).stdout).toBe(`workflow moving ${first}\n`)
    expect((await json('versions', 'workflows', 'moving')).map(({ version }) => version)).toEqual([first, second])
  })

  it('retries under the fixed version', async () => {
    await publish('mended', { type: 'transform', value: '${ input.missing }' })
    const { id } = await rondo.run('mended')
    await publish('mended', { type: 'transform', value: 7 })
    expect(await cli(['retry', id, '--version', 'latest'])).toMatchObject({ code: 0, stdout: '7\n' })
  })
})

describe('batch', () => {
  it('names the runs that refuse, and resends an unknown call only when told to', async () => {
    service.on('/lost', (_, response) => void response.destroy())
    await publish('lost', postTo(`${service.url}/lost`))
    const { id } = await rondo.run('lost')
    await listed('workflow=lost&status=failed', 1)
    const retry = ['batch', 'retry', '--workflow', 'lost']
    const { code, stdout } = await cli(retry)
    expect([code, service.callsTo('/lost').length]).toEqual([1, 1])
    expect(stdout).toMatch(new RegExp(`^${id}\toutcome_unknown\t.+\n0 of 1 run retried, 1 refused\n$`))
    service.on('/lost', () => 'found')
    expect((await cli([...retry, '--resend-unknown'])).code).toBe(0)
    expect((await rondo.settled(id)).status).toBe('completed')
  })

  it('migrates and cancels, and is picked up by its id', async () => {
    await publish('idle', LISTEN)
    const { id } = await rondo.run('idle')
    await publish('idle', { ...LISTEN, timeout: '9d' })
    await listed('workflow=idle&status=waiting', 1)
    expect(await json('batch', 'migrate', '--workflow', 'idle')).toMatchObject({ status: 'completed', done: 1 })
    const batch = (await cli(['batch', 'cancel', '--workflow', 'idle', '-d'])).stdout.trim()
    expect(await cli(['batch', 'attach', batch])).toMatchObject({ code: 0, stdout: '1 of 1 run cancelled\n' })
    expect(await rondo.settled(id)).toMatchObject({ status: 'cancelled', version: await current('idle') })
  })

  it('shows progress in a log and on a terminal, and the way back after Ctrl-C', async () => {
    const batch = { id: 'b', action: 'retry', status: 'running', matched: 900, done: 0, failed: 0, errors: [] }
    const slow = await startService({ '/v1/batches/b': () => ({ ...batch, done: batch.done++ }) })
    onTestFinished(slow.stop)
    const { child, seen, ended } = launch(process.execPath, [command, 'batch', 'attach', 'b', '--url', slow.url])
    await until(() => seen.stderr.includes('1 of 900 runs retried\n'))
    child.kill('SIGINT')
    expect(await ended).toEqual({
      code: 130,
      stdout: '',
      stderr: expect.stringContaining('rondo batch attach b --url'),
    })
    batch.done = 0
    const { stdout } = await converse(`batch attach b --url ${slow.url}`, [['2 of 900', '\x03']])
    expect(stdout).toContain('1 of 900 runs retried\r\x1b[K2 of 900')
  })
})

describe('child runs', () => {
  const run = (workflow) => ({ type: 'run', workflow })

  it('checks, draws and pushes a child before its parent, and both before a trigger', async () => {
    const cwd = project({
      'workflows/a.yaml': { name: 'a', on: 'run.completed', if: 'false', workflow: 'parent' },
      'workflows/b.yaml': single('parent', run('child')),
      'workflows/c.yaml': single('child', run('child')),
    })
    expect(await cli(['validate'], { cwd })).toEqual({ code: 0, stdout: '', stderr: '' })
    expect((await cli(['graph', 'workflows/b.yaml'], { cwd })).stdout).toContain('child')
    expect((await cli(['push'], { cwd })).stdout).toMatch(/^workflow child \w+\nworkflow parent \w+\ntrigger a \w+\n$/)
    const misspelt = project({ 'workflows/a.yaml': single('a', run('nobody')) })
    expect((await cli(['validate'], { cwd: misspelt })).stdout).toContain('no workflow "nobody"')
  })

  it('stays with a parent that waits for its child, even beside a wait for a signal', async () => {
    await publish('slow', { type: 'wait', for: '2s' })
    await publish('racing', { type: 'parallel', join: 'any', branches: { child: run('slow'), stop: LISTEN } })
    const { code, stdout } = await converse('run racing', [])
    expect(code, stdout).toBe(0)
    expect(stdout).toMatch(/↳ \S+ runs slow as run_/)
  })
})

it.each([
  [['runs', '-l', 'order'], 2, 'Expected name:value'],
  [['runs', '-l', 'a:1', '-l', 'a:2'], 2, 'only one label "a"'],
  [['runs', '--created-after', 'yesterday'], 1, 'created_after'],
  [['usage', '--group-by', 'customer'], 1, 'label:<name>'],
  [['versions', 'flow', 'x'], 2, 'workflow, protocol'],
  [['batch', 'cancel'], 2, 'give a filter'],
  [['batch', 'cancel', '--workflow', ''], 2, 'a filter is empty'],
  [['batch', 'attach', 'none'], 1, 'no such batch'],
])('%j exits with %i', async (args, code, message) => {
  expect(await cli(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) })
})
