import type { Untyped } from '../../test/support/client.ts'
import { startScriptedModel } from '../../test/support/scripted-model.ts'
import type { Bank } from './bank.ts'
import type { Counts } from './counts.ts'

const TOOLS = ['charge', 'pay', 'pay']
const FAILURE_RATE = 0.2

/** A careless model. In every attempt it charges, pays and pays again, and any of its replies may fail. */
export async function startModel(random: () => number, bank: Bank, { situations }: Counts) {
  const model = await startScriptedModel()
  model.otherwise(({ messages }) => {
    const run = /Order <(.+?)>/.exec(JSON.stringify(messages))?.[1] ?? ''
    const results = messages.filter(({ role }: Untyped) => role === 'tool')
    if (random() < FAILURE_RATE) return 400
    if (results.length === 0 && bank.entriesOf(run).some(({ isCharged }) => isCharged))
      situations['agents restarted after a charge']++
    if (results.at(-1)?.content.includes('repeated_call')) situations['repeated payments refused to an agent']++
    const tool = TOOLS[results.length]
    return tool ? [{ tool, input: { run, step: `work/${tool}` }, id: `call_${results.length}` }] : ['Done.']
  })
  return model
}
