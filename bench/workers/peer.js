// What the peers that run in Node share. Each ends its own servers and removes its state, however the benchmark ends.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

const PATIENCE_MS = 120_000

export const settings = JSON.parse(process.argv[2])

const children = []
let isEnding = false

async function end(error) {
  if (isEnding) return
  isEnding = true
  if (error) console.error(error)
  await Promise.allSettled(children.map((stop) => stop()))
  rmSync(settings.stateDir, { recursive: true, force: true, maxRetries: 3 })
  process.exit(error ? 1 : 0)
}

for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, () => end())
process.on('uncaughtException', end)
if (!process.connected) await end()

/** Runs a program until it is done or this process ends. If it fails, so does this process, with its last output. */
export function launch(program, args, { killSignal, ...options }) {
  const child = spawn(program, args, { ...options, cwd: settings.stateDir })
  let output = ''
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => {
      output = (output + text).slice(-4_000)
    })
  const closed = once(child, 'close')
  children.push(() => {
    child.kill(killSignal)
    return closed
  })
  return closed.then(([code, signal]) => {
    if (code !== 0 || isEnding) throw new Error(`${program} ended with ${code ?? signal}:\n${output}`)
  })
}

/** Tries until a server that is starting lets `act` succeed. */
export async function whenReady(act) {
  const deadline = Date.now() + PATIENCE_MS
  while (true) {
    try {
      return await act()
    } catch (error) {
      if (Date.now() > deadline) throw error
      await sleep(100)
    }
  }
}

/** Listens on a free loopback port, and gives the address. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `127.0.0.1:${server.address().port}`
}

/** Answers `/<name>/<conversation>` with `handlers[name](input, conversation)`, and tells the benchmark where. */
export async function serve(handlers) {
  const server = createServer(async (req, res) => {
    const [, name, conversation] = req.url.split('/')
    try {
      // DBOS refuses a workflow that is called as a method.
      const handle = handlers[name]
      const output = await handle(req.method === 'POST' ? await json(req) : undefined, conversation)
      res.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(output))
    } catch (error) {
      res.writeHead(500).end(error.stack)
    }
  })
  server.keepAliveTimeout = 0
  process.send(`http://${await listen(server)}`)
}

export const callService = async (url, n) => (await fetch(url, { method: 'POST', body: JSON.stringify({ n }) })).json()
