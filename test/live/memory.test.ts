import { expect, it } from 'vitest'
import { EMBEDDING_MODEL } from './support/models.ts'
import { useRig } from './support/rig.ts'

const rig = useRig('ollama', 'chat', { EMBEDDING_MODEL: `local:${EMBEDDING_MODEL}` })

// No question shares a keyword with any fact.
const FACTS = {
  'Which animal lives at home?': 'Our golden retriever puppy sleeps in the kitchen',
  'When must the bill be paid?': 'The invoice is due on Friday',
  'Who travels by rail?': 'Ravi commutes to work by train',
}

it('recalls by meaning, and nothing for an unrelated question', async () => {
  const publish = (name, memory, output) =>
    rig.rondo.publish('workflows', {
      name,
      nodes: { step: { type: 'transform', memory } },
      edges: [{ from: 'start', to: 'step' }],
      output,
    })
  await publish('note', { write: { text: '${ input.text }' } }, true)
  await publish('recall', { read: { query: '${ input.text }' } }, '${ memory.step.map(m, m.text) }')
  const run = (workflow, text) => rig.rondo.run(workflow, { text }, { conversation_id: 'notes' })

  for (const fact of Object.values(FACTS)) {
    const [stored] = await rig.eventsOf((await run('note', fact)).id, 'memory.stored')
    expect(stored.warning).toBeUndefined()
  }
  for (const [question, fact] of Object.entries(FACTS)) expect((await run('recall', question)).output).toEqual([fact])
  expect((await run('recall', 'Why do volcanoes erupt?')).output).toEqual([])
})
