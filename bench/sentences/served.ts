// The API of the built Worker in workerd, with the sandbox's sellers.
import { startWithSandbox } from '../../test/support/sandbox.ts'
import { type Say, WITHOUT_DESTINATION } from './score.ts'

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
    const [kind, stage] = situation.split('_')
    if (situation === 'asked_where_to') await say(WITHOUT_DESTINATION)
    if (!(kind in SEARCHES)) return say
    const search = { said: SEARCHES[kind], state: 'search_completed' }
    for (const { said, state } of [search, ...STEPS.slice(0, STAGES.indexOf(stage) + 1)]) {
      const answer = await say(said)
      if (answer.state !== state) throw new Error(`"${said}" was answered with ${JSON.stringify(answer)}`)
    }
    return say
  }
  return { converse, atOnce: 6, stop }
}
