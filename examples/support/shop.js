// The shop's own server. It serves the page, asks Rondo for tokens, and has the API that the assistant's tools call.
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { build } from 'esbuild'
// In a project of your own, this is 'rondo/client'.
import { createClient } from '../../src/client/index.ts'

const here = (file) => join(import.meta.dirname, file)

// There is no sign-in here, so anyone can be either. A real server takes the user and their groups from its session.
const GRANTS = {
  customer: { user_id: 'customer', roles: ['support'] },
  staff: { user_id: 'staff', groups: ['staff'] },
}

const ORDERS = new Map([
  ['1001', { customer: 'customer', item: 'Sencha, 100 g', total: 12 }],
  ['1002', { customer: 'customer', item: 'Silver tea set', total: 900 }],
])

/**
 * `secret` is what Rondo's calls must carry. `ledger` is a folder with a file for each refund, which holds its
 * Idempotency-Key. `onRefund` is awaited after the money has moved.
 */
export async function startShop({ port, secret, ledger, onRefund }) {
  mkdirSync(ledger, { recursive: true })
  const bundle = { entryPoints: [here('page.jsx')], bundle: true, minify: true, jsx: 'automatic', write: false }
  const files = new Map([
    ['/', ['text/html', await readFile(here('index.html'))]],
    ['/page.js', ['text/javascript', (await build(bundle)).outputFiles[0].contents]],
  ])
  let rondo

  async function callApi(request, { pathname, searchParams }) {
    if (request.headers.authorization !== `Bearer ${secret}`) return [401, { error: 'this is for Rondo alone' }]
    const [, number, isRefund] = /^\/api\/orders\/(\w+)(\/refund)?$/.exec(pathname) ?? []
    const order = ORDERS.get(number)
    if (order?.customer !== searchParams.get('customer')) return [404, { error: 'you have no such order' }]
    if (isRefund) return refund(number, order, (await json(request)).amount, request.headers['idempotency-key'])
    return [200, { item: order.item, total: order.total, refunded: existsSync(join(ledger, number)) }]
  }

  async function refund(number, { total }, amount, key) {
    if (amount !== total) return [422, { error: `the amount must be the order's total, ${total}` }]
    const record = join(ledger, number)
    if (!existsSync(record)) {
      writeFileSync(record, key, { flush: true })
      await onRefund(number, total)
    }
    return readFileSync(record, 'utf8') === key ? [200, { refunded: total }] : [409, { error: 'already refunded' }]
  }

  async function mint(who) {
    if (!Object.hasOwn(GRANTS, who)) return [404, { error: 'no such page' }]
    return [200, { url: rondo.url, ...(await rondo.client.tokens.create(GRANTS[who])) }]
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://shop')
    const [type, content] = files.get(url.pathname) ?? []
    if (type) return response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content)
    const answering = url.pathname.startsWith('/api/')
      ? callApi(request, url)
      : mint(url.pathname.replace('/token/', ''))
    const [status, body] = await answering.catch((error) => [503, { error: error.message }])
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`

  /** Publishes the role and its tools. A deployed Rondo also needs an `apiKey` here. */
  async function connect(rondoUrl) {
    rondo = { url: rondoUrl, client: createClient({ url: rondoUrl }) }
    for (const [kind, name] of [
      ['protocols', 'find_order'],
      ['protocols', 'refund'],
      ['roles', 'support'],
    ]) {
      const source = await readFile(here(`${name}.yaml`), 'utf8')
      await rondo.client.catalog.publish(kind, name, source.replaceAll('http://127.0.0.1:8788', url))
    }
  }

  function stop() {
    server.close()
    server.closeAllConnections()
  }

  return { url, connect, stop }
}
