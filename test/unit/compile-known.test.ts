import { expect, it } from 'vitest'
import { compile, loadRole } from '../../src/graph/compile.ts'

it.each(['roleDefinitions', 'cast'])("checks an agent's allowed tools against the roles in `%s`", (key) => {
  const roles = new Map([['clerk', loadRole({ name: 'clerk', instructions: 'Work.', tools: ['search'] })]])
  const workflow = {
    name: 'ask',
    nodes: { ask: { type: 'agent', role: 'clerk', goal: 'Find it.', allowed_tools: ['serch'] } },
    edges: [{ from: 'start', to: 'ask' }],
  }
  expect(compile(workflow, { workflows: [], protocols: ['search'], [key]: roles })).toMatchObject({
    errors: [{ path: 'nodes.ask.allowed_tools[0]', message: expect.stringContaining('Did you mean "search"') }],
  })
})
