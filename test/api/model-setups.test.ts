import { readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'
import { afterAll, expect, it, onTestFinished } from 'vitest'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'

// Every request of the Worker comes here, whatever host it names.
const outside = await startService()
afterAll(outside.stop)

const PATHS = {
  'openai:gpt': '/v1/responses',
  'anthropic:': '/v1/messages',
  'google:': '/v1beta/models/',
  'openai:llama': '/v1/chat/completions',
  'deepseek:': '/chat/completions',
}

const setups = [...readFileSync('docs/models.md', 'utf8').matchAll(/^```ini\n([^`]*)```/gm)].map(([, text]) =>
  parseEnv(text),
)

it.each(setups)('the set-up in the docs for $MODEL reaches its API', async (vars) => {
  const rondo = await startRondo({ vars, outbound: outside.url })
  onTestFinished(rondo.stop)
  outside.calls.length = 0
  const { body } = await rondo.post('/v1/conversations/demo/messages', { text: 'Hello' })
  if (vars.MODEL.startsWith('workers-ai:'))
    return expect((await rondo.settled(body.id)).error.message).toContain('Uncomment [ai]')
  const { path, headers } = await rondo.until(() => outside.calls[0])
  expect(path.startsWith(Object.entries(PATHS).find(([model]) => vars.MODEL.startsWith(model))[1]), path).toBe(true)
  expect(JSON.stringify(headers).includes('your-key')).toBe(JSON.stringify(vars).includes('your-key'))
})
