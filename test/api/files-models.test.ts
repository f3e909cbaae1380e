import { randomBytes } from 'node:crypto'
import { afterAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { startProviders } from '../support/providers/index.ts'
import { refuse } from '../support/providers/mock.ts'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'

const providers = await startProviders()
const [azure, openai, deep, local, claude, , google, workers] = providers
const named = ({ mock }, api?: string) => ({ base_url: `${mock.url}/v1`, api_key: mock.key, api })
const service = await startService()
const rondo = await startRondo({
  entry: 'test/support/workers-ai-worker.ts',
  vars: {
    OPENAI_BASE_URL: `${openai.mock.url}/v1`,
    OPENAI_API_KEY: openai.mock.key,
    ANTHROPIC_BASE_URL: claude.mock.url,
    ANTHROPIC_API_KEY: claude.mock.key,
    GOOGLE_BASE_URL: `${google.mock.url}/v1beta`,
    GOOGLE_API_KEY: google.mock.key,
    SCRIPTED_AI_URL: workers.mock.url,
    PROVIDERS: { azure: named(azure, 'responses'), deep: named(deep), 'my-server': named(local) },
    MODELS: { 'deep:blind': { unsupported: ['images', 'pdfs'] } },
  },
})
afterAll(() => Promise.all([rondo.stop(), service.stop(), ...providers.map(({ mock }) => mock.stop())]))
beforeEach(() => {
  for (const { mock } of providers) mock.reset()
})
await rondo.publish('protocols', { name: 'scan', http: { url: `${service.url}/scan` } })
await rondo.publish('roles', { name: 'reader', instructions: 'Read.', tools: ['scan'] })

const { files, conversations } = createClient({ url: rondo.url })
const starting = (signature: string, size = 60) => Buffer.concat([Buffer.from(signature, 'latin1'), randomBytes(size)])
const [png, pdf] = [starting('\x89PNG\r\n\x1a\n'), starting('%PDF-')]
const lastSent = ({ mock }) => JSON.stringify(mock.requests().at(-1))
const carries = (provider, ...all: Buffer[]) =>
  all.map((bytes) => lastSent(provider).includes(bytes.toString('base64')))

function chatWith(model: string) {
  const chat = crypto.randomUUID()
  return async (text: string, ...contents: (Buffer | string)[]) => {
    const ids = await Promise.all(contents.map(async (bytes) => (await files.upload(chat, bytes)).id))
    const turn = await conversations.send(chat, { text, files: ids, model, role: 'reader' }, { wait: 30 })
    expect([turn.status, turn.error]).toEqual(['completed', null])
    return turn
  }
}

it.each([azure, openai, claude, google])('gives $label images, PDFs and text, on later turns too', async (provider) => {
  const say = chatWith(provider.model)
  for (const turn of [() => say('', png, pdf, 'plain words', starting('PK')), () => say('And?')]) {
    await turn()
    expect(carries(provider, png, pdf)).toEqual([true, true])
    expect(lastSent(provider)).toMatch(/plain words.*You cannot see its content/)
  }
  expect(provider.mock.refusals).toEqual([])
})

it.each([deep, local, workers])('goes on with $label, which refuses images and PDFs', async (provider) => {
  const say = chatWith(provider.model)
  const { id } = await say('Look', png, pdf, 'plain words')
  expect(JSON.stringify(await rondo.events(id))).toContain('files had to be left out')
  await say('And?')
  expect(lastSent(provider)).toMatch(/cannot be shown.*plain words/)
})

it('does not try what the settings call unsupported', async () => {
  await chatWith('deep:blind')('Look', png, pdf)
  expect([deep.mock.requests().length, deep.mock.refusals]).toEqual([1, []])
})

it('shows a good file after one that was refused', async () => {
  const { check } = openai.format
  const spy = vi
    .spyOn(openai.format, 'check')
    .mockImplementation((call, signer) =>
      call.raw.includes(pdf.toString('base64')) ? refuse('Could not be parsed') : check(call, signer),
    )
  onTestFinished(() => spy.mockRestore())
  const say = chatWith(openai.model)
  await say('First', pdf)
  await say('Second', png)
  expect(carries(openai, pdf, png)).toEqual([false, true])
})

it('sends the latest 8 MiB, and cuts a long text to the window', async () => {
  const [older, newer] = [starting('%PDF-', 5_000_000), starting('%PDF-', 5_000_000)]
  const say = chatWith(openai.model)
  await say('First', older)
  await say('Second', newer)
  expect(carries(openai, older, newer)).toEqual([false, true])
  await chatWith(openai.model)('Read', 'word '.repeat(500_000))
  expect(lastSent(openai)).toContain('[The file goes on]')
  expect(lastSent(openai).length).toBeLessThan(32_000 * 3.5)
})

it.each([azure, claude])("gives $label the PDF that a tool's service answered with", async (provider) => {
  service.on('/scan', (_, res) => void res.writeHead(200, { 'content-type': 'application/pdf' }).end(pdf))
  provider.mock.script = [{ calls: [{ name: 'scan', input: {} }] }]
  await chatWith(provider.model)('Scan it')
  expect([carries(provider, pdf), provider.mock.refusals]).toEqual([[true], []])
})
