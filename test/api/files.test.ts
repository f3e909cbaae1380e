import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, it, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { startRig, textOf } from '../support/agent-rig.ts'
import { until } from '../support/client.ts'
import { storedNames } from '../support/remains.ts'
import { startRondo } from '../support/server.ts'
import { readStorage } from '../support/storage.ts'

const MIB = 1024 * 1024
const TOKEN = 'a-long-token-for-tests'
const { rondo, service, requests, script, tool, run, define } = await startRig({ SECRETS: { local: { TOKEN } } })
const { files, conversations, users, tokens } = createClient({ url: rondo.url, retries: 0 })
const pdf = (size: number) => Buffer.concat([Buffer.from('%PDF-\xff', 'latin1'), randomBytes(size - 6)])
const bytesOf = async (blob: Promise<Blob>) => Buffer.from(await (await blob).arrayBuffer())
const statusOf = (call: Promise<unknown>) =>
  call.then(
    () => 200,
    (error) => error.status,
  )
const clientFor = async (user_id: string) =>
  createClient({ url: rondo.url, retries: 0, apiKey: (await tokens.create({ user_id, roles: ['assistant'] })).token })
const docs = readFileSync('docs/files.md', 'utf8')
const example = (language: string) => docs.split(`\`\`\`${language}\n`)[1].split('```')[0]

it("runs the manual's examples", async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'rondo-files-'))
  onTestFinished(() => rmSync(cwd, { recursive: true }))
  script('It broke.', '12 euros')
  const command = example('sh').replaceAll('http://127.0.0.1:8787', rondo.url)
  const { stdout } = await promisify(execFile)('sh', ['-c', command], { cwd, env: { PATH: process.env.PATH } })
  expect(stdout).toMatch(/"It broke\.".*Order 17 came broken\.$/s)
  expect(textOf(requests[0])).toMatch(/What went wrong\?.*complaint\.txt.*Order 17 came broken/s)

  const invoice = pdf(2_000)
  const headers = {
    'content-type': 'application/pdf;charset=ISO-8859-1',
    'content-disposition': 'inline; filename="17.pdf"',
  }
  service.on('/invoice', (_, res) => void res.writeHead(200, headers).end(invoice))
  await rondo.publish('workflows', example('yaml'))
  const { output, conversation_id } = await rondo.run('read-invoice', { url: `${service.url}/invoice` })
  expect(output).toEqual({
    total: '12 euros',
    invoice: { id: expect.any(String), name: '17.pdf', media_type: 'application/pdf', size: 2_000 },
  })
  expect(await bytesOf(files.download(conversation_id, output.invoice.id))).toEqual(invoice)
})

it('stores 20 MiB once, in rows that Cloudflare takes, however many turns follow, until its conversation goes', async () => {
  const [bytes, before] = [pdf(20 * MIB), readStorage(rondo.stateDir).usedBytes]
  const file = await files.upload('large', bytes, { name: 'big.pdf' })
  expect(file).toMatchObject({ name: 'big.pdf', media_type: 'application/pdf', size: 20 * MIB })
  script('Seen.')
  for (const text of ['', 'Again', 'Once more'])
    expect((await conversations.send('large', { text, files: [file.id] }, { wait: 30 })).error).toBeNull()
  expect(textOf(requests[0])).toContain('You cannot see its content')
  expect((await conversations.messages('large')).items[0].parts).toEqual([{ type: 'file', ...file }])
  await rondo.restart()
  expect((await bytesOf(files.download('large', file.id))).equals(bytes)).toBe(true)
  const { usedBytes, largestRowBytes } = readStorage(rondo.stateDir)
  expect(usedBytes - before).toBeLessThan(20.5 * MIB)
  expect(largestRowBytes).toBeLessThan(2_000_000)
  await conversations.delete('large')
  expect(await statusOf(files.download('large', file.id))).toBe(404)
})

it('refuses a byte more, declared or not, and keeps nothing', async () => {
  const bytes = Buffer.alloc(20 * MIB + 1)
  expect(await statusOf(files.upload('over', bytes))).toBe(413)
  const init = { method: 'POST', body: new Blob([bytes]).stream(), duplex: 'half' }
  expect((await fetch(`${rondo.url}/v1/conversations/over/files`, init)).status).toBe(413)
  expect(await statusOf(conversations.get('over'))).toBe(404)
})

it.each([
  ['text/html; charset=latin1', 'text/html; charset=latin1'],
  ['image/svg+xml', 'image/svg+xml'],
  ['text/javascript', 'text/plain'],
  ['text/plain, text/html', 'application/octet-stream'],
])('serves %s so that no script runs, under a name that stays text', async (mediaType, served) => {
  const name = '../é"\r\nset-cookie: a'
  const file = await files.upload('served', '<script>1</script>', { name, mediaType })
  expect(file.name).toBe(name)
  expect(Object.fromEntries((await rondo.get(`/v1/conversations/served/files/${file.id}`)).headers)).toMatchObject({
    'content-type': served,
    'x-content-type-options': 'nosniff',
    'content-security-policy': "sandbox; default-src 'none'",
    'content-disposition': `attachment; filename=".._____set-cookie_ a"; filename*=UTF-8''.._%C3%A9%22__set-cookie%3A%20a`,
  })
})

it('gives a repeat the same file, even at the same time, and refuses other bytes under its key', async () => {
  const upload = (bytes) => files.upload('keys', bytes, { idempotencyKey: 'k' })
  const bytes = pdf(2 * MIB)
  const [first, second] = await Promise.all([upload(bytes), upload(bytes)])
  expect([second, await upload(bytes)]).toEqual([first, first])
  await expect(upload(pdf(2 * MIB))).rejects.toMatchObject({ code: 'idempotency_key_reused' })
  expect(await (await files.download('keys', (await files.upload('keys', '')).id)).text()).toBe('')
})

it('leaves nothing of an upload that is cut off by its client or a crash, nor of an unused one after RETENTION', async () => {
  const own = await startRondo({ vars: { RETENTION: '1s' } })
  onTestFinished(own.stop)
  const isEmpty = () => until(() => storedNames(own.stateDir).length === 0, { timeoutMs: 20_000 })
  for (const cut of [(upload) => upload.destroy(), () => own.restart()]) {
    const upload = request(`${own.url}/v1/conversations/cut/files`, { method: 'POST' }).on('error', () => {})
    upload.write(randomBytes(2 * MIB))
    await until(() => storedNames(own.stateDir).some((name) => name.startsWith('bytes/')))
    await cut(upload)
    await isEmpty()
  }
  expect((await own.post('/v1/conversations/unused/files', 'text')).status).toBe(200)
  await until(async () => (await own.get('/v1/conversations/unused')).status === 404)
  await isEmpty()
})

it("refuses another conversation's file in a message and in a node", async () => {
  const { id } = await files.upload('mine', 'text')
  await expect(conversations.send('other', { text: 'Read', files: [id] })).rejects.toMatchObject({
    status: 422,
    problem: { errors: [{ path: 'files[0]' }] },
  })
  const node = { type: 'agent', role: 'assistant', goal: 'Read', files: '${ input.files }' }
  expect((await run(node, { files: [id] })).error.code).toBe('file_not_found')
  expect((await run(node, { files: 'a.pdf' })).error.code).toBe('invalid_input')
  expect(requests).toEqual([])
})

it.each([
  ['bytes', 'application/octet-stream', Buffer.from([65, 0xff]), { output: { size: 2 } }],
  ['bytes that end in half a character', 'application/x-thing', Buffer.from([65, 0xc3]), { output: { size: 2 } }],
  [
    '5 MiB of bytes',
    'application/octet-stream',
    pdf(5 * MIB),
    { output: { media_type: 'application/pdf', size: 5 * MIB } },
  ],
  ['unlabelled text', 'application/octet-stream', Buffer.from('café'), { output: 'café' }],
  [
    'text in another charset',
    'application/x-thing; charset=utf-16le',
    Buffer.from('café', 'utf16le'),
    { output: 'café' },
  ],
  ['a page with a stray byte', 'text/html', Buffer.from([65, 0xff]), { output: 'A\ufffd' }],
  ['too many bytes', 'image/png', Buffer.alloc(20 * MIB + 1), { error: { code: 'limit_exceeded' } }],
  ['a secret', 'image/png', Buffer.concat([pdf(9), Buffer.from(TOKEN)]), { error: { code: 'invalid_output' } }],
])('reads an HTTP answer of %s', async (_, type, bytes, expected) => {
  service.on('/answer', (_, res) => void res.writeHead(200, { 'content-type': type }).end(bytes))
  await tool('answer', { http: { url: `${service.url}/answer`, headers: { 'x-key': '${ secrets.TOKEN }' } } })
  expect(await run({ type: 'compute', protocol: 'answer' })).toMatchObject(expected)
})

it("keeps a token to its own conversations, and its uploads within its user's limit", async () => {
  const [asha, ben] = [await clientFor('asha'), await clientFor('ben')]
  const { id } = await asha.files.upload('asha', 'private')
  expect(await (await asha.files.download('asha', id)).text()).toBe('private')
  const tries = [
    ben.files.download('asha', id),
    ben.files.upload('asha', pdf(3 * MIB)),
    ben.files.download('ben', id),
    ben.files.upload('ben', 'text', { userId: 'asha' }),
  ]
  expect(await Promise.all(tries.map(statusOf))).toEqual([404, 404, 404, 403])

  const bytes = new Blob([Buffer.alloc(20 * MIB)])
  const upload = (n) => statusOf(ben.files.upload(`ben-${n}`, bytes, { idempotencyKey: `key-${n}` }))
  const statuses = await Promise.all(Array.from({ length: 12 }, (_, n) => upload(n)))
  const stored = statuses.flatMap((status, n) => (status === 200 ? n : []))
  expect(statuses.toSorted()).toEqual([...Array(10).fill(200), 413, 413])
  expect([await upload(12), await upload(stored[0])]).toEqual([413, 200])
  service.on('/picture', (_, res) => void res.writeHead(200, { 'content-type': 'image/png' }).end(pdf(9)))
  await tool('picture')
  const workflow = await define({ type: 'compute', protocol: 'picture' })
  const { token: key } = await tokens.create({ user_id: 'ben', workflows: [workflow] })
  await until(
    async () => (await rondo.post('/v1/runs?wait=30', { workflow }, { key })).body.error?.code === 'invalid_output',
  )
  await ben.conversations.delete(`ben-${stored[0]}`)
  await ben.conversations.delete(`ben-${stored[1]}`)
  await until(async () => (await upload(12)) === 200)
  await users.erase('ben')
}, 90_000)

it("exports and erases a user's files, in a shared conversation too, where the others chat on", async () => {
  const bytes = pdf(MIB + 1)
  const own = await files.upload('cara-own', bytes, { userId: 'cara' })
  const dans = await files.upload('cara-shared', 'from Dan', { userId: 'dan' })
  const shared = await files.upload('cara-shared', 'from Cara', { userId: 'cara' })
  script('Seen.')
  const say = (ids) => conversations.send('cara-shared', { text: 'Look', files: ids, user_id: 'dan' }, { wait: 30 })
  await say([dans.id, shared.id])
  expect((await users.export('cara')).conversations.map(({ files }) => files)).toEqual([
    [{ ...own, data: bytes.toString('base64') }],
    [{ ...shared, data: btoa('from Cara') }],
  ])
  await users.erase('cara')
  const reads = [
    files.download('cara-own', own.id),
    ...[shared, dans].map(({ id }) => files.download('cara-shared', id)),
  ]
  expect(await Promise.all(reads.map(statusOf))).toEqual([404, 404, 200])
  expect((await say([])).error).toBeNull()
  expect(textOf(requests.at(-1))).toContain('from Dan')
  expect(textOf(requests.at(-1))).not.toContain('from Cara')
})
