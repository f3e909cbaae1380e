// Starts the shop and a local Rondo. Flags go to Rondo, as those of `npm start` do.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'
import { stripVTControlCharacters } from 'node:util'
import { commandFor } from '../../scripts/launch/tasks.js'
import { startShop } from './shop.js'

const secret = randomUUID()
const onRefund = (order, total) => console.log(`The shop has refunded ${total} for order ${order}.`)
const shop = await startShop({ port: 8788, secret, ledger: '.wrangler/support-refunds', onRefund })

const settings = [`ALLOWED_ORIGINS:${shop.url}`, `SECRETS:${JSON.stringify({ local: { SHOP: secret } })}`]
const flags = [...process.argv.slice(2), ...settings.flatMap((setting) => ['--var', setting])]
const rondo = spawn(process.execPath, commandFor('start', flags), { stdio: ['ignore', 'pipe', 'inherit'] })
rondo.on('exit', (code) => process.exit(code ?? 1))
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => rondo.kill(signal))
process.on('exit', () => rondo.kill())

for await (const line of createInterface(rondo.stdout)) {
  console.log(line)
  const [, url] = /Ready on (http\S+)/.exec(stripVTControlCharacters(line)) ?? []
  if (!url) continue
  await shop.connect(url)
  console.log(`\nChat as the customer at ${shop.url}, and approve as staff at ${shop.url}/?staff\n`)
}
