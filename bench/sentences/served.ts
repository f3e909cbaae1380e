// The API of the built Worker in workerd, with the sandbox's sellers.
import { startWithSandbox } from '../../test/support/sandbox.ts'
import type { Say } from './score.ts'
import { setUpOf } from './situations.ts'

const SEARCHES = {
  ride: 'Book me a cab from MG Road to the airport',
  food: 'Order a pizza from Dominos',
  retail: 'I want to buy an iPhone 15',
}
const STEPS = [
  { said: 'the first one', state: 'selection_completed' },
  { said: "I'm Asha Rao, 9876543210, deliver to 12 MG Road", state: 'initialization_completed' },
  { said: 'Confirm', state: 'confirmation_completed' },
]
const STAGES = ['selected', 'quoted', 'placed']

export async function start() {
  const { rondo, stop } = await startWithSandbox({ BECKN_SEARCH_WINDOW: '3s' })

  async function converse(situation: string): Promise<Say> {
    const context = { conversation_id: crypto.randomUUID(), guided: true }
    const say: Say = async (query) => (await rondo.post('/v1/intents', { query, context })).body
    const { kind, stage, said: last } = setUpOf(situation)
    const search = { said: SEARCHES[kind], state: 'search_completed' }
    for (const { said, state } of kind ? [search, ...STEPS.slice(0, STAGES.indexOf(stage) + 1)] : []) {
      const answer = await say(said)
      if (answer.state !== state) throw new Error(`"${said}" was answered with ${JSON.stringify(answer)}`)
    }
    if (last) await say(last)
    return say
  }
  return { converse, atOnce: 6, stop }
}
