import { expect, it } from 'vitest'
import { MODEL_OPTIONS, useRig } from './support/rig.ts'

const rig = useRig('llama')

it('streams a <think> block as reasoning, and keeps it out of the answer', async () => {
  // This model does not reason, so a grammar makes it write the tags, which its tokenizer splits into several pieces.
  const grammar = 'root ::= "<think>" [a-z ]{12} "</think>" [A-Z] [a-z]{4}'
  const model_options = { ...MODEL_OPTIONS, provider: { local: { grammar, reasoning_format: 'none' } } }
  await rig.rondo.publish('roles', { name: 'thinker', instructions: 'Be helpful.', model_options })

  const events = await Array.fromAsync((await rig.stream('What is the capital of France?', 'thinker')).events)
  const textOf = (type) => events.flatMap(({ event, data }) => (event === type ? [data.data.text] : [])).join('')
  expect(rig.relay.exchanges[0].answer).not.toContain('reasoning_content')
  expect(textOf('node.reasoning')).toMatch(/^[a-z ]+$/)
  expect(textOf('node.delta')).toMatch(/^[A-Z][a-z]{4}$/)
  expect((await rig.history()).at(-1).text).toBe(textOf('node.delta'))
})
