import { describe, expect, it } from 'vitest'
import orderSentences from '../../src/commerce/sentences/index.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import type { OngoingTransaction, Situation } from '../../src/intents/mapper/reading.ts'
import { readByRules } from '../../src/intents/mapper/rules.ts'

const text = { type: 'string' }
const starter = (domain, operation, workflow, description, properties = {}, required = Object.keys(properties)) => ({
  domain,
  operation,
  workflow,
  description,
  input: compileSchema({ type: 'object', properties, required }),
})
const starters = [
  ...['mobility', 'retail', 'food'].map((domain) => starter(domain, 'search', domain, '')),
  starter('analysis', 'analyze', 'analyze_only', 'Rate the emotion of a text.', { text }),
  starter('web', 'check', 'site_check', 'Fetch a list of URLs.', { urls: { type: 'array', items: text } }),
  starter(
    'writing',
    'write',
    'writer',
    'Write a piece on a topic.',
    { topic: text, words: { type: 'integer', minimum: 20 } },
    ['topic'],
  ),
  starter('app', 'deploy', 'ship', 'Ship a build.', { stage: { enum: ['staging', 'production'] }, tag: text }),
  starter('subscription', 'cancel', 'leave', 'End a subscription.'),
]

const offer = (id, provider, name, price) => ({ id, provider, name, price, currency: 'INR' })
const rides = [
  offer('o-1', 'City Cabs', 'Sedan', 1050),
  offer('o-2', 'City Cabs', 'Mini', 820),
  offer('o-3', 'Namma Wheels', 'Auto', 99.5),
  offer('o-4', 'Namma Wheels', 'Sedan', 990),
]
const phones = [
  offer('p-1', 'Volt', 'iPhone 15 Pro', 130000),
  offer('p-2', 'Volt', 'iPhone 15', 70000),
  offer('p-3', 'Volt', 'USB Cable', 300),
]
const AFTER = ['status', 'track', 'support', 'update', 'cancel', 'rating']
const ACCEPTS = {
  offered: ['search', 'select'],
  selected: ['search', 'select', 'init'],
  quoted: ['search', 'select', 'init', 'confirm'],
  placed: AFTER,
  closed: ['status', 'support', 'rating'],
}
const open = (stage: keyof typeof ACCEPTS, domain = 'mobility', offers = rides): OngoingTransaction => ({
  transaction: domain,
  domain,
  stage,
  offers,
  accepts: ACCEPTS[stage],
  operations: [...ACCEPTS.quoted, ...AFTER],
})

/** Reads the sentences in turn, and gives the last one's meaning in short. */
function hear(said: string | string[], transactions: OngoingTransaction[] = [], rest: Partial<Situation> = {}) {
  let situation: Situation = { readers: [orderSentences], starters, open: transactions, ...rest }
  let meaning: unknown[] = []
  for (const sentence of [said].flat()) {
    const reading = readByRules(sentence, situation)
    if (reading.type === 'intent')
      meaning = [`${reading.draft.domain}/${reading.draft.operation}`, reading.draft.parameters]
    else meaning = reading.type === 'question' ? ['ask', reading.missing] : [reading.type]
    const asked =
      reading.type === 'question' && reading.draft ? { draft: reading.draft, missing: reading.missing } : undefined
    situation = { ...situation, asked, ...(reading.type === 'intent' && { previous: reading.draft }) }
  }
  return meaning
}

type Row = [string | string[], ...unknown[]]
const table = (name: string, transactions: OngoingTransaction[], rows: Row[]) =>
  describe(name, () => {
    for (const [said, ...meaning] of rows)
      it([said].flat().join(' → '), () => expect(hear(said, transactions)).toEqual(meaning))
  })

const trip = { origin: 'MG Road', destination: 'airport' }

table(
  'rides',
  [],
  [
    ...[
      'I need a taxi to the airport from MG Road',
      'Hi, could you get me a ride from MG Road to the airport, please?',
      'I want to go from MG Road to the airport by cab',
      'Take me from MG Road to the airport',
      'Pick me up at MG Road and drop me at the airport',
      "I'm at MG Road and I need a cab to the airport",
      'How much is a cab from MG Road to the airport?',
      ['Book me a cab', 'from MG Road to the airport'],
      ['Book me a cab', 'MG Road to the airport'],
      ['Book me a cab', 'to the airport', 'MG Road please'],
      ['I need to book a cab from MG Road', 'the airport'],
      ['Take me to the airport', "I'm at MG Road"],
    ].map((said): Row => [said, 'mobility/search', trip]),
    ['cab from 12.97,77.59 to -33.86,151.2', 'mobility/search', { origin: '12.97,77.59', destination: '-33.86,151.2' }],
    [
      'Take me from Terminal A to Block A in a cab',
      'mobility/search',
      { origin: 'Terminal A', destination: 'Block A' },
    ],
    ['I want to go to the airport', 'ask', ['origin']],
    ['Book me a cab', 'ask', ['origin', 'destination']],
    ['Order a taxi from here to the airport', 'ask', ['origin']],
    ['Book a cab from MG Road to the airport tomorrow at 6am', 'ask', ['origin', 'destination']],
    [['Book a cab to the airport', 'What is the weather like today?'], 'none'],
    [['Book a cab to the airport', 'ok'], 'none'],
    [['Book a cab to the airport', 'Order a pizza'], 'food/search', { dish: 'pizza' }],
    [['Book a cab to the airport', 'never mind', 'MG Road'], 'none'],
    ["Don't book a cab from MG Road to the airport", 'none'],
    ['I take pride in my cabinet', 'none'],
    ['Where is my cab?', 'none'],
  ],
)

table(
  'goods',
  [],
  [
    [
      'buy 2 USB cables near Indiranagar',
      'retail/search',
      { product: 'USB cables', quantity: 2, location: 'Indiranagar' },
    ],
    ["I'm looking for running shoes", 'retail/search', { product: 'running shoes' }],
    ['Order an iPhone 15', 'retail/search', { product: 'iPhone 15' }],
    ['Buy a 65 inch TV', 'retail/search', { product: '65 inch TV' }],
    ['Buy a pizza cutter', 'retail/search', { product: 'pizza cutter' }],
    ['Buy a toy taxi', 'retail/search', { product: 'toy taxi' }],
    ['Buy a cabinet', 'retail/search', { product: 'cabinet' }],
    [['I want to buy something', 'a kettle'], 'retail/search', { product: 'kettle' }],
    ["Get me two pizzas from Domino's please", 'food/search', { dish: 'pizzas', restaurant: "Domino's", quantity: 2 }],
    [
      'I want chicken biryani delivered to Koramangala',
      'food/search',
      { dish: 'chicken biryani', location: 'Koramangala' },
    ],
    ['Order food from Meghana', 'food/search', { restaurant: 'Meghana' }],
    ['a pizza from Dominos', 'food/search', { dish: 'pizza', restaurant: 'Dominos' }],
    ['Order from Dominos', 'food/search', { restaurant: 'Dominos' }],
    [["I'm hungry", 'masala dosa'], 'food/search', { dish: 'masala dosa' }],
    ['Order a bibimbap', 'ask', ['domain']],
    [['Order a bibimbap', 'food'], 'food/search', { dish: 'bibimbap' }],
    ["I don't want a pizza", 'none'],
    ['I want world peace', 'none'],
    ['constructor', 'none'],
    ['?!', 'none'],
  ],
)

const chosen = (id: string, ...said: (string | string[])[]) =>
  said.map((one): Row => [one, 'mobility/select', { offer_id: id }])
table(
  'choosing',
  [open('offered')],
  [
    ...chosen(
      'o-3',
      'cheapest',
      'Book the cheapest cab',
      'the least expensive one please',
      "I'll take an auto",
      'the 3rd',
      'o-3',
    ),
    ...chosen('o-2', 'option 2', '2', 'number two', 'Go with the Mini', 'the cheapest from City Cabs', 'the 820 one'),
    ...chosen(
      'o-4',
      'the last one',
      'the cheapest sedan',
      'the Namma Wheels sedan',
      ['the sedan', 'the cheaper one'],
      ['the sedan', '4'],
    ),
    ...chosen('o-1', 'the most expensive', 'the first one', ['the sedan', 'City Cabs']),
    ...[
      'the sedan',
      'the ninth one',
      '9',
      'not the cheapest',
      'Which is the cheapest?',
      'the helicopter option',
      'ok',
    ].map((said): Row => [said, 'ask', ['offer_id']]),
    ['Book me a cab', 'ask', ['origin', 'destination']],
    ['Book the cheapest cab from MG Road to the airport', 'mobility/search', trip],
    ['confirm', 'early'],
  ],
)

table(
  'choosing goods',
  [open('offered', 'retail', phones)],
  [
    ['the iPhone 15', 'retail/select', { offer_id: 'p-2' }],
    ['the Pro', 'retail/select', { offer_id: 'p-1' }],
    ["I'll take 3 cables", 'retail/select', { offer_id: 'p-3', quantity: 3 }],
    ['two of the second one', 'retail/select', { offer_id: 'p-2', quantity: 2 }],
    ['I want to buy an iPhone 15', 'retail/search', { product: 'iPhone 15' }],
  ],
)

const asha = { name: 'Asha Rao', phone: '9876543210' }
table(
  'contact details',
  [open('selected')],
  [
    ...[
      'My name is Asha Rao and my phone number is 98765 43210',
      'Asha Rao, 9876543210',
      "I'm Asha Rao, call me on 98765-43210.",
      'name: Asha Rao, phone: 9876543210',
      'Book it for Asha Rao, 9876543210',
      'My name is Asha Rao, phone 9876543210, and confirm',
      ['My name is Asha Rao', '9876543210'],
      ['My number is 9876543210', 'Asha Rao'],
      ['checkout', 'Asha Rao', "it's 9876543210"],
      ['Asha Rao, 1112223334', 'change my phone to 9876543210'],
    ].map((said): Row => [said, 'mobility/init', asha]),
    [
      'Asha Rao, +91 98765 43210, asha@example.com, deliver to 12 MG Road, Bengaluru 560001',
      'mobility/init',
      { ...asha, phone: '+919876543210', email: 'asha@example.com', address: '12 MG Road, Bengaluru 560001' },
    ],
    ['Asha Rao, 9876543210, 12 MG Road', 'mobility/init', { ...asha, address: '12 MG Road' }],
    ["I'm late", 'none'],
    ['confirm', 'early'],
  ],
)

table(
  'after the order',
  [open('placed')],
  [
    ["What's the status of my order?", 'mobility/status', {}],
    ['order status', 'mobility/status', {}],
    ['Where is my cab?', 'mobility/track', {}],
    ['Track my ride', 'mobility/track', {}],
    ['I need help with my ride', 'mobility/support', {}],
    ['Change the destination to Whitefield', 'mobility/update', { destination: 'Whitefield' }],
    ['Update my phone number to 9876543210', 'mobility/update', { phone: '9876543210' }],
    ['Change the address', 'ask', ['details']],
    ['Rate my ride 4 out of 5', 'mobility/rating', { value: 4 }],
    ['five stars', 'mobility/rating', { value: 5 }],
    [['I want to rate the driver', '3'], 'mobility/rating', { value: 3 }],
    ['Rate it 4.5', 'ask', ['value']],
    ['Rate it 7', 'ask', ['value']],
    ['Please cancel my ride', 'mobility/cancel', {}],
    ['Cancel the order because my plans changed', 'mobility/cancel', { reason: 'my plans changed' }],
    ["Cancel it, I don't need it", 'mobility/cancel', { reason: "I don't need it" }],
    ['confirm', 'early'],
  ],
)

table(
  'other workflows',
  [],
  [
    ['Analyze this: I want to buy a pizza!', 'analysis/analyze', { text: 'I want to buy a pizza!' }],
    ['Please analyse "not bad at all"', 'analysis/analyze', { text: 'not bad at all' }],
    [['Analyze a text', 'A tale about cats.'], 'analysis/analyze', { text: 'A tale about cats.' }],
    ['Check https://a.test/x and https://b.test.', 'web/check', { urls: ['https://a.test/x', 'https://b.test'] }],
    ['Write about taxis in 200 words', 'writing/write', { topic: 'taxis', words: 200 }],
    ['Write 5 words about taxis', 'ask', ['words']],
    [['Write 5 words about taxis', '50'], 'writing/write', { topic: 'taxis', words: 50 }],
    ['Deploy to staging with tag=v1.2', 'app/deploy', { stage: 'staging', tag: 'v1.2' }],
    ['Deploy the app', 'ask', ['stage', 'tag']],
    ["Don't deploy to production with tag=v1", 'none'],
    ['Cancel my subscription', 'subscription/cancel', {}],
    ['Can I cancel my subscription?', 'none'],
    ['Check the weather', 'none'],
  ],
)

const review = { ...open('offered', 'expense', []), stage: null, accepts: ['approve', 'add_note'], operations: [] }
table(
  'operations that a transaction waits for',
  [review],
  [
    ['Approve it', 'expense/approve', {}],
    ['add note: call first', 'expense/add_note', { text: 'call first' }],
    ["Don't approve", 'none'],
    ['Approve if it is under 100', 'ask', ['confirmation']],
  ],
)

describe('a quote', () => {
  it.each([
    'confirm',
    'Confirm!',
    'Yes, confirm the booking please',
    'Go ahead and place the order',
    'I confirm',
    'book it',
    'Looks good, confirm my ride',
  ])('is confirmed by "%s"', (said) => expect(hear(said, [open('quoted')])).toEqual(['mobility/confirm', {}]))

  it.each([
    ...[
      'ok',
      'yes',
      'sure, go ahead',
      'Book me a cab',
      'order',
      'place',
      'confirmed',
      'unconfirm',
      'confirm?',
      '"confirm"',
      'confirm ❌',
    ],
    ...[
      "Don't confirm",
      'do not confirm',
      'no, confirm',
      'confirm not',
      'never book it',
      'Should I confirm',
      'Can you confirm',
    ],
    ...[
      'Confirm the price',
      'Confirm that it has seat belts',
      'confirm if it is under 500',
      'confirm later',
      "I'll confirm",
    ],
    ...['confirm, no wait', 'Is it confirmed?', 'Confirm the pizza', 'I want to confirm with my wife', 'confirm 不要'],
  ])('is not confirmed by "%s"', (said) => expect(hear(said, [open('quoted')])[0]).not.toMatch(/confirm/))
})

describe('an order', () => {
  it.each([
    ...[
      "Don't cancel",
      'What is the cancellation fee?',
      'Can I cancel?',
      'cancel?',
      'Cancel if he is late',
      'cancel it, no wait',
    ],
    ...[
      'Cancel it, I mean keep it',
      'cancel as soon as he is late',
      'I might cancel',
      'Cancel the extra cheese',
      'Cancel the pizza',
    ],
    ...['Cancel it tomorrow', 'Why did you cancel', 'cancel nothing'],
  ])('is not cancelled by "%s"', (said) => expect(hear(said, [open('placed')])).toEqual(['ask', ['confirmation']]))

  it('is not cancelled by withdrawing another request', () => {
    expect(hear(['Book me a cab', 'cancel that'], [open('placed')])).toEqual(['ask', ['intent']])
  })
})

it.each([
  ['cancel that, I meant track', 'placed', 'mobility/cancel'],
  ['the rate is too high, 2 much', 'placed', 'mobility/rating'],
  ['give me a second', 'quoted', 'mobility/select'],
  ['one second', 'quoted', 'mobility/select'],
  ['I am OK with that', 'quoted', 'mobility/init'],
])('does not take "%s", when %s, for %s', (said, stage, wrong) => {
  expect(hear(said, [open(stage)])[0]).not.toBe(wrong)
})

it.each(['hold on', 'Thanks a lot'])('does not take "%s" for a name', (said) => {
  expect(hear(['My phone is 9876543210', said], [open('selected')])[0]).not.toBe('mobility/init')
})

it('leaves the number of passengers out of a destination', () => {
  expect(hear('Book a cab from MG Road to the airport for 3 people')).toEqual(['mobility/search', trip])
})

describe('with several transactions', () => {
  it('asks which is meant, unless it is named', () => {
    const both = [open('placed'), open('placed', 'food')]
    expect(hear('cancel', both)).toEqual(['ask', ['transaction_id']])
    expect(hear('cancel the pizza', both)).toEqual(['food/cancel', {}])
    expect(hear('confirm', [open('quoted'), open('quoted', 'food')])).toEqual(['ask', ['transaction_id']])
  })

  it('keeps a repeated word from reaching the next one', () => {
    expect(hear('confirm', [open('placed'), open('quoted', 'food')])).toEqual(['early'])
    expect(hear('cancel', [open('closed'), open('placed', 'food')])).toEqual(['early'])
    const previous = { domain: 'mobility', operation: 'cancel', parameters: {}, transaction: 'ended' }
    expect(hear('cancel', [open('placed', 'food')], { previous })).toEqual(['ask', ['transaction_id']])
  })
})

it.each(['1 ', 'to ', 'a@', '(', 'please ', 'name ', 'from "', '2 of '])('reads a long run of "%s"', (piece) => {
  expect(hear(piece.repeat(2000).slice(0, 2000), [open('quoted')])[0]).not.toMatch(/confirm/)
})
