import { readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'
import { expect, inject, it } from 'vitest'
import { curlExamples, expectExample, readmeBlocks } from '../support/readme.ts'
import { startRondo } from '../support/server.ts'
import { startWrangler } from '../support/wrangler.ts'
import { CHAT_MODEL } from './support/models.ts'

/** The only changes made to what the docs say: Ollama's port and the model's name. */
const adapt = (text) =>
  text.replaceAll(':11434', `:${new URL(inject('urls').ollama).port}`).replaceAll('llama3.2', CHAT_MODEL)

async function expectChat(rondo) {
  const example = curlExamples.find(({ command }) => command.includes('/messages'))
  const run = JSON.parse(await expectExample(example, rondo.url))
  expect(run.output.text).toMatch(/\w/)
  const { data } = (await rondo.events(run.id)).find(({ type }) => type === 'model.returned')
  expect(data.model).toBe(`openai:${CHAT_MODEL}`)
  expect(data.warning).toBeUndefined()
}

it("runs the README's lines for Ollama", async ({ onTestFinished }) => {
  const [, flags] = /^npm start -- (.+)$/m.exec(readmeBlocks.find((block) => block.includes(':11434')))
  const rondo = await startWrangler(adapt(flags).split(' '))
  onTestFinished(rondo.stop)
  await expectChat(rondo)
})

it('chats with the settings that docs/models.md gives for a local server', async ({ onTestFinished }) => {
  const [, settings] = /^```ini\n([^`]*OPENAI_BASE_URL=[^`]*)```/m.exec(readFileSync('docs/models.md', 'utf8'))
  const rondo = await startRondo({ entry: 'src/worker.ts', vars: parseEnv(adapt(settings)) })
  onTestFinished(rondo.stop)
  await expectChat(rondo)
})
