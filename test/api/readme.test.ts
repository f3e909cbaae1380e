import { LLMock } from '@copilotkit/aimock'
import { expect, it } from 'vitest'
import { curlExamples, expectExample } from '../support/readme.ts'
import { startWithSandbox } from '../support/sandbox.ts'

it("runs the README's examples as they are written", async ({ onTestFinished }) => {
  const { rondo, stop } = await startWithSandbox({}, { entry: 'src/worker.ts' })
  onTestFinished(stop)
  const mock = new LLMock({ port: 0, host: '127.0.0.1' }).onMessage('Hello', { content: 'I run workflows.' })
  await mock.start()
  onTestFinished(() => mock.stop())
  expect(curlExamples.length).toBeGreaterThanOrEqual(5)
  for (const example of curlExamples) {
    // Only the chat example has a model, as in the README.
    if (example.command.includes('/messages'))
      await rondo.restart({ vars: { MODEL: 'openai:m', OPENAI_BASE_URL: `${mock.url}/v1` } })
    await expectExample(example, rondo.url)
  }
}, 120_000)
