import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, it } from 'vitest'
import { parse } from 'yaml'
import { until } from '../support/client.ts'
import { buildCommand } from '../support/command.ts'
import { startRondo } from '../support/server.ts'
import { reply, startService } from '../support/service.ts'
import { chain } from '../support/workflows.ts'

// Follows docs/operations.md with the page's own files and commands. Every host that it names is one loopback service.

const page = readFileSync('docs/operations.md', 'utf8')
const blocks = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))].map(([, text]) => text)

const world = await startService({ '/parcles': () => reply(404) })
const SECRETS = {
  local: { ON_CALL_WEBHOOK: 'https://chat.example.com/on-call', APPROVER_WEBHOOK: 'https://chat.example.com/approver' },
}
const rondo = await startRondo({
  outbound: world.url,
  vars: { SECRETS, ALLOWED_HOSTS: '*.example.com', PUBLIC_URL: 'https://rondo.example.com' },
})
afterAll(() => Promise.all([rondo.stop(), world.stop()]))

const { command, launch, project } = await buildCommand(rondo.url)
const cwd = project(Object.fromEntries(blocks('yaml').map((text) => [`workflows/${parse(text).name}.yaml`, text])))
const commands = blocks('sh').flatMap((text) => text.trim().split('\n'))

/** Types the page's next command into a shell, and gives the cells of what it prints. */
async function typeNext(start: string) {
  const line = commands.shift()
  expect(line).toContain(start)
  const script = `rondo() { '${process.execPath}' '${command}' "$@"; }; ${line}`
  const { code, stdout, stderr } = await launch('sh', ['-c', script], { cwd }).ended
  expect(code, stderr).toBe(0)
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((row) => row.split('\t'))
}

const listed = (query, count) =>
  until(async () => (await rondo.get(`/v1/runs?workflow=take_order&${query}`)).body.items.length === count)
const ordersAt = (path) =>
  world
    .callsTo(path)
    .map(({ body }) => body.order)
    .sort()

async function messagesTo(path, count) {
  await until(() => world.callsTo(path).length >= count)
  return world.callsTo(path).map(({ body }) => {
    const plain = { type: 'plain_text', text: expect.any(String) }
    expect(body).toEqual({ text: 'A message from Rondo', blocks: [{ type: 'section', text: plain }] })
    return body.blocks[0].text.text
  })
}

const ORDERS = Array.from({ length: 30 }, (_, n) => 1030 + n)
const HOSTILE = '<!channel> "}] ${ secrets.ON_CALL_WEBHOOK }'

it('takes a reader from an alert to a finished batch', async () => {
  expect(await typeNext('rondo push')).toHaveLength(blocks('yaml').length)
  const failed = await Promise.all(
    ORDERS.map((order) => rondo.run('take_order', { order, customer: order === 1030 ? HOSTILE : 'acme' })),
  )
  const alerts = await messagesTo('/on-call', ORDERS.length)
  const alertOf = ({ id, labels }) => `take_order failed at send with http_error: ${id} ${JSON.stringify(labels)}`
  expect(alerts.sort()).toEqual(failed.map(alertOf).sort())
  expect(failed[0].labels.customer).toBe(HOSTILE)

  await listed('status=failed', ORDERS.length)
  expect((await typeNext('rondo runs')).map((row) => row[4])).toEqual(Array(20).fill('http_error'))
  const { id, created_at } = failed[ORDERS.indexOf(1042)]
  expect(await typeNext('rondo runs')).toEqual([
    [id, 'take_order', 'failed', created_at, 'http_error', expect.stringContaining('order:1042')],
  ])
  const logged = rondo.logs.find((line) => line.includes(`"run_id":"${id}"`))
  expect(JSON.parse(logged)).toMatchObject(JSON.parse(blocks('json')[0]))
  expect(await typeNext('rondo usage')).toContainEqual(['acme', '29', '29', '0', '0', '-'])

  const [wrong, right] = blocks('diff')[0]
    .split('\n')
    .map((line) => line.slice(1))
  const manifest = join(cwd, 'workflows/ship.yaml')
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace(wrong, right))
  await typeNext('rondo push')
  expect((await typeNext('rondo versions')).map((row) => row[2])).toEqual(['current', ''])

  expect(await typeNext('--dry-run')).toEqual([['30 of 30 runs would be retried']])
  expect(ordersAt('/parcels')).toEqual([])
  expect(await typeNext('rondo batch retry')).toEqual([['30 of 30 runs retried']])
  await listed('status=completed', ORDERS.length)
  expect(await typeNext('--status failed')).toEqual([])
  expect([ordersAt('/charges'), ordersAt('/parcels')]).toEqual([ORDERS, ORDERS])
  expect(world.callsTo('/on-call')).toHaveLength(ORDERS.length)
  expect(commands).toEqual([])
})

it('sends an approver a link that answers, and nothing about a wait for a signal', async () => {
  const nodes = {
    hear: { type: 'wait', signal: 'go' },
    ask: { type: 'human', prompt: '${ input.note }', schema: { type: 'string' } },
  }
  await rondo.publish('workflows', chain('refund', nodes, { output: '${ outputs.ask }' }))
  const { id } = await rondo.run('refund', { note: HOSTILE })
  await rondo.post(`/v1/runs/${id}/signals`, { name: 'go' })
  const [message] = await messagesTo('/approver', 1)
  expect(message).toContain(HOSTILE)

  const link = rondo.url + new URL(message.match(/https:\S+/)[0]).pathname
  const [, field] = (await (await fetch(link)).text()).match(/<(?:input|textarea)[^>]* name="([^"]+)"/)
  await fetch(link, { method: 'POST', body: new URLSearchParams({ [field]: 'granted' }) })
  expect(await rondo.settled(id)).toMatchObject({ status: 'completed', output: 'granted' })
  expect(world.callsTo('/approver')).toHaveLength(1)
})
