import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { runWorkflow } from 'rondo/testing'

const hello = readFileSync('workflows/hello.yaml', 'utf8')
const protocols = { greet: () => ({ text: 'Hi!' }) }

test('greets without asking', async () => {
  const { output } = await runWorkflow(hello, { input: { name: 'Ada' }, protocols })
  assert.deepEqual(output, { text: 'Hi!', approved: true })
})

test('waits for a person when the greeting is to be checked', async () => {
  const { status } = await runWorkflow(hello, { input: { name: 'Ada', check: true }, protocols })
  assert.equal(status, 'waiting')
})
