import { describe, expect, it } from 'vitest'
import orderSentences from '../../src/commerce/sentences/index.ts'
import type { Situation } from '../../src/intents/mapper/reading.ts'
import { readByRules } from '../../src/intents/mapper/rules.ts'

const offers = ['Masala Dosa', 'Chicken Biryani', 'Mango Lassi', 'Mac and Cheese'].map((name) => ({
  id: name.split(' ').at(-1).toLowerCase(),
  name,
  provider: 'Tiffin House',
  price: 90,
  currency: 'INR',
}))
const ACCEPTS = {
  selected: ['search', 'select', 'init', 'cancel'],
  quoted: ['search', 'select', 'init', 'confirm', 'cancel'],
  placed: ['status', 'track', 'support', 'update', 'cancel', 'rating'],
}

/** How a guided sentence is read, with two dosas and a biryani in the cart. */
function read(text: string, stage: keyof typeof ACCEPTS, rest: Partial<Situation> = {}) {
  const cart = [
    { offer_id: 'dosa', quantity: 2 },
    { offer_id: 'biryani', quantity: 1 },
  ]
  const operations = Object.values(ACCEPTS).flat()
  const order = { transaction: 't', domain: 'food', stage, offers, accepts: ACCEPTS[stage], operations, revision: 7 }
  const open = [{ ...order, state: { cart } }]
  return readByRules(text, { readers: [orderSentences], starters: [], guided: true, open, ...rest })
}

const proposal = { transaction: 't', revision: 7 }
const askedFor = (missing: string, parameters: object) => ({
  asked: { missing: [missing], draft: { domain: 'food', operation: 'init', transaction: 't', parameters } },
})

describe('yes and no', () => {
  it.each([
    'yes',
    'Yep, go for it!',
    'That looks really good to me',
    'Please do',
    'Yes, thank you',
    "That's a definite yes",
    'It is a yes from me',
  ])('"%s" is a sure yes', (text) => {
    expect(read(text, 'quoted')).toMatchObject({ type: 'question', proposal })
    expect(read(text, 'quoted', { proposal })).toMatchObject({ draft: { operation: 'confirm' } })
    expect(read(text, 'quoted', { proposal: { ...proposal, revision: 6 } }).type).toBe('question')
  })

  it.each(['I guess so', 'Fine. When does it get here?', 'Lovely, thanks', 'Sure, why not'])(
    '"%s" only gets the question',
    (text) => expect(read(text, 'quoted', { proposal })).toMatchObject({ type: 'question', proposal }),
  )

  it.each([
    'no',
    'Of course not',
    "That isn't right",
    'yes, no wait',
    'Yes if it is hot',
    'is that right',
    'ok but cheaper',
    'thanks',
    "That's a no from me",
    "That's not a yes",
  ])('"%s" is no yes', (text) => {
    const reading = read(text, 'quoted', { proposal })
    expect(reading.type).not.toBe('intent')
    expect(reading).not.toHaveProperty('proposal')
  })
})

it.each([
  ['add a lassi', { dosa: 2, biryani: 1, lassi: 1 }],
  ['Order two lassis as well', { dosa: 2, biryani: 1, lassi: 2 }],
  ['and a mac and cheese', { dosa: 2, biryani: 1, cheese: 1 }],
  ['another dosa please', { dosa: 3, biryani: 1 }],
  ['one less dosa', { dosa: 1, biryani: 1 }],
  ['Cancel the biryani', { dosa: 2 }],
  ["I don't want the dosas", { biryani: 1 }],
  ['not two, three dosas', { dosa: 3, biryani: 1 }],
  ['only the dosa', { dosa: 2 }],
  ['Change the biryani to 4', { dosa: 2, biryani: 4 }],
  ['Sorry, I meant five dosas', { dosa: 5, biryani: 1 }],
  ['lassi instead of the dosa', { biryani: 1, lassi: 2 }],
  ['drop the dosa and add 3 lassis', { biryani: 1, lassi: 3 }],
  ['a lassi and four dosas', { lassi: 1, dosa: 4 }],
])('changes the cart on "%s"', (text, cart) => {
  const { parameters } = read(text, 'quoted').draft
  const lines = parameters.items ?? [parameters]
  expect(Object.fromEntries(lines.map(({ offer_id, quantity }) => [offer_id, quantity]))).toEqual(cart)
})

it.each([
  ['quoted', "Don't add a lassi"],
  ['quoted', 'Should I remove the dosa?'],
  ['quoted', 'Remove the biryani?'],
  ['quoted', 'add rice to my shopping list'],
  ['quoted', 'add 14 and 28'],
  ['quoted', 'the lassi'],
  ['quoted', 'add 5000 dosas'],
  ['quoted', 'confirm my reservation'],
  ['selected', 'name a famous painter'],
  ['selected', 'text 9123456780 that the film starts soon'],
  ['placed', 'cancel the biryani'],
  ['placed', 'change your name to Robin'],
  ['placed', 'change my name to Robin'],
  ['placed', 'update the address of the dentist in my contacts'],
  ['placed', 'give that film four stars'],
])('changes nothing when %s, on "%s"', (stage, text) => {
  expect(read(text, stage).type).not.toBe('intent')
  expect(read(text, stage).draft?.operation).not.toBe('init')
})

it.each([
  ...['Asha Rao', "I'm Asha Rao", 'My name is will'].map((text) => ['name', text, true]),
  ...["It's Asha", 'good evening', 'Play jazz', 'Goodbye', 'nice talking', 'blah'].map((text) => ['name', text, false]),
  ...[
    '12 MG Road',
    'No. 5, 2nd Cross, Domlur',
    '9 Hill Road, near the bank',
    'Deliver to my office at 3 Hill Road',
    'Flat 4, Good Hope Towers, Domlur',
  ].map((text) => ['address', text, true]),
  ...['set a timer for 10 minutes', 'the square root of 81', 'Paris'].map((text) => ['address', text, false]),
])('when asked for the %s, takes "%s": %s', (missing, text, isTaken) => {
  const { [missing]: _, ...known } = { name: 'Ravi', phone: '9876543210', address: '1 Hill Road' }
  expect(read(text, 'selected', askedFor(missing, known)).type === 'intent').toBe(isTaken)
})

it('asks for all four parts of an address where the network needs them', () => {
  const rest = { ...askedFor('address', { name: 'Ravi', phone: '9876543210' }), flags: ['exact_delivery'] }
  expect(read('12 MG Road, Bengaluru', 'selected', rest)).toMatchObject({ missing: ['address'] })
  expect(read('12 MG Road, Domlur, Bengaluru, Karnataka', 'selected', rest).type).toBe('intent')
})

it('tells help with tracking from a call for support', () => {
  expect(read('could you help with tracking my parcel', 'placed').draft.operation).toBe('track')
  expect(read('I need help with my order', 'placed').draft.operation).toBe('support')
})

it.each([undefined, 'no gateway answered'])('keeps the cart for another try when a search ends with %s', (error) => {
  const search = read('add a paneer pizza', 'quoted')
  const target = { transaction: 't', domain: 'food', stage: 'offered', offers: [], accepts: ['search'], operations: [] }
  const situation = { readers: [orderSentences], starters: [], open: [target] }
  const asked = orderSentences.readNext(search.next, target, situation, error)
  expect(asked.question).toMatch(/Shall I try again/)
  expect(readByRules('yes', { ...situation, asked })).toEqual(search)
})
