import { expect, it } from 'vitest'
import { calls, startRig } from '../support/agent-rig.ts'
import { chain } from '../support/workflows.ts'

const { rondo, script, role } = await startRig()

async function askThrough(name, node) {
  await rondo.publish('workflows', chain(`${name}_child`, { work: node }))
  await rondo.publish(
    'workflows',
    chain(name, { c: { type: 'run', workflow: `${name}_child` } }, { description: name }),
  )
  await role(name, { workflows: [name], tools: [] })
  script(calls([name]), 'All done.')
  const { body } = await rondo.post('/openai/v1/chat/completions', {
    model: name,
    messages: [{ role: 'user', content: 'Go' }],
  })
  return body.choices[0].message.content
}

it("follows a turn through its tool's child", async () => {
  expect(await askThrough('quick', { type: 'wait', for: '300ms' })).toBe('All done.')
})

it('ends the answer when the child waits for a person', async () => {
  expect(await askThrough('asks', { type: 'human', prompt: 'Sure?' })).toContain('This is waiting')
})
