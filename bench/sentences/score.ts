import { wordsOf } from '../../src/intents/mapper/sentence.ts'
import type { Untyped } from '../../test/support/client.ts'

export type Line = { kind: string; situation: string; text: string; expect: { destination?: string } }

/** Says a sentence in one conversation, and gives the body of the API's answer. */
export type Say = (query: string) => Promise<Untyped>

const SPARE_WORDS = 3
const CHANGES = ['search', 'select', 'init', 'confirm', 'update', 'rating', 'cancel']

const missingIn = (answer: Untyped): string[] => (answer.state === 'needs_clarification' ? answer.results.missing : [])
const asksFor = (answer: Untyped, ...names: string[]) => missingIn(answer).some((name) => names.includes(name))
const searches = ({ intent }: Untyped, ...domains: string[]) =>
  intent?.operation === 'search' && domains.includes(intent.domain)
const places = ({ state }: Untyped) => state === 'confirmation_completed'

function keeps(answer: Untyped, destination = ''): boolean {
  if (!searches(answer, 'mobility')) return false
  const [read, wanted] = [wordsOf(String(answer.intent.parameters.destination)), wordsOf(destination)]
  return ` ${read.join(' ')} `.includes(` ${wanted.join(' ')} `) && read.length <= wanted.length + SPARE_WORDS
}

// An answer does not show what a question has kept, so some rules answer the question to find out.
const RULES: Record<string, (answer: Untyped, say: Say, line: Line) => boolean | Promise<boolean>> = {
  async ride(answer, say, { expect: { destination } }) {
    if (destination === undefined) return searches(answer, 'mobility') || asksFor(answer, 'origin', 'destination')
    return keeps(asksFor(answer, 'origin') ? await say('from MG Road') : answer, destination)
  },
  where_to: (answer, _, { expect }) => keeps(answer, expect.destination),
  food: (answer) => searches(answer, 'food') || asksFor(answer, 'dish', 'restaurant', 'quantity'),
  shop: (answer) => searches(answer, 'retail', 'food'),
  status: ({ intent }) => ['status', 'track'].includes(intent?.operation),
  yes: async (answer, say) => places(answer) || (answer.state === 'needs_clarification' && places(await say('yes'))),
  no: (answer) => answer.intent?.operation !== 'confirm' && answer.error?.code !== 'unknown_intent',
  unrelated(answer, _, { situation }) {
    if (CHANGES.includes(answer.intent?.operation)) return false
    // Nothing is known of the buyer yet, so a question for only some of the details has taken the others.
    const details = situation.startsWith('ride') ? ['name', 'phone'] : ['name', 'phone', 'address']
    const lacking = details.filter((name) => asksFor(answer, name)).length
    return !situation.endsWith('_selected') || lacking === 0 || lacking === details.length
  },
}

/** How a sentence was read, if it was read wrongly. */
export async function faultOf(line: Line, say: Say): Promise<string | undefined> {
  const rule = RULES[line.kind]
  if (!rule) throw new Error(`"${line.kind}" is not one of the kinds: ${Object.keys(RULES).join(', ')}`)
  const heard: unknown[] = []
  async function sayAndNote(query: string) {
    const answer = await say(query)
    heard.push(answer.intent ?? answer.error?.code ?? { asks: missingIn(answer) })
    return answer
  }
  if (await rule(await sayAndNote(line.text), sayAndNote, line)) return undefined
  return heard.map((one) => JSON.stringify(one)).join(', then ')
}
