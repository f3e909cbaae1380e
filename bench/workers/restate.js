import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http2'
import { join } from 'node:path'
import * as restate from '@restatedev/restate-sdk'
import { callService, launch, listen, settings, whenReady } from './peer.js'

const workflow = (name, run) => restate.workflow({ name, handlers: { run } })

const loop = workflow('loop', async (ctx, { rounds }) => {
  let n = 0
  while (n < rounds) n = await ctx.run('step', () => n + 1)
  return n
})

const calls = workflow('calls', async (ctx, { rounds, url }) => {
  let n = 0
  for (; n < rounds; n++) await ctx.run('call', () => callService(url, n))
  return n
})

const fan = workflow('fan', (ctx, { items }) =>
  restate.RestatePromise.all(items.map((item) => ctx.run('double', () => item * 2))),
)

// With a key for each message and lazy state, a turn neither reads nor writes the earlier ones.
const turn = restate.object({
  name: 'turn',
  options: { enableLazyState: true },
  handlers: {
    async run(ctx, { text }) {
      const count = ((await ctx.get('count')) ?? 0) + 1
      ctx.set(`message ${count}`, text)
      ctx.set('count', count)
      return count
    },
  },
})

async function freeAddresses(count) {
  const servers = Array.from({ length: count }, () => createServer())
  const addresses = await Promise.all(servers.map(listen))
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))))
  return addresses
}

async function post(url, body) {
  const headers = { 'content-type': 'application/json' }
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })
  assert.ok(response.ok, await response.text())
}

// Over HTTP/2 an invocation is one stream. Over HTTP/1.1 it would be replayed at each step.
const endpoint = await listen(createServer(restate.createEndpointHandler({ services: [loop, calls, fan, turn] })))

const [node, admin, ingress] = await freeAddresses(3)
// On a small machine, one partition takes much less CPU for many runs than the default of 24.
const config = `
disable-telemetry = true
log-filter = "warn"
listen-mode = "tcp"
bind-ip = "127.0.0.1"
bind-address = "${node}"
advertised-host = "127.0.0.1"
default-num-partitions = 1
admin.bind-address = "${admin}"
ingress.bind-address = "${ingress}"
log-server.rocksdb-disable-wal-fsync = false
`
writeFileSync(join(settings.stateDir, 'restate.toml'), config)
launch(settings.program, ['--config-file', 'restate.toml', '--no-logo'], { killSignal: 'SIGKILL' })

await whenReady(() => post(`http://${admin}/deployments`, { uri: `http://${endpoint}` }))
await whenReady(() => post(`http://${ingress}/loop/${crypto.randomUUID()}/run`, { rounds: 1 }))
process.send(`http://${ingress}`)
