import { describe, expect, it } from 'vitest'
import { askKindOfGoods, completeGoods, readGoods } from '../../src/commerce/sentences/goods.ts'
import { completeRide, readRide } from '../../src/commerce/sentences/ride.ts'
import { readStatus } from '../../src/commerce/sentences/status.ts'
import type { Reading, Situation } from '../../src/intents/mapper/reading.ts'
import { Sentence } from '../../src/intents/mapper/sentence.ts'

const nothingOpen: Situation = { readers: [], starters: [], open: [] }

/** What the last of the sentences is read as, when each answers the question that the one before led to. */
function hear(said: string | string[], situation = nothingOpen) {
  let reading: Reading | undefined
  for (const sentence of [said].flat().map((text) => new Sentence(text))) {
    const asked = reading?.type === 'question' && reading.draft && { draft: reading.draft, missing: reading.missing }
    const complete = reading?.type === 'question' && reading.draft?.domain === 'mobility' ? completeRide : completeGoods
    reading =
      (asked && complete(sentence, asked)) ||
      (readRide(sentence) ?? readGoods(sentence, situation) ?? askKindOfGoods(sentence, situation))
  }
  if (reading?.type === 'question') return { asks: reading.missing, ...reading.draft?.parameters }
  return reading?.type === 'intent' ? { domain: reading.draft.domain, ...reading.draft.parameters } : undefined
}

describe('a ride', () => {
  it.each([
    ['Not right now, thanks. But could you get us a taxi for three to Cubbon Park? Sharing is fine.', 'Cubbon Park'],
    ['I have to be at 14 Church Street # B, so I will need a cab.', '14 Church Street # B'],
    ['Call an auto to take me to St. Marks Road with my parents', 'St. Marks Road'],
    ["I need a cab to get there. The address is 7 Hill Road, Bandra and it's for two people.", '7 Hill Road, Bandra'],
    ['Organise a cab to The Leela Palace for a group of 4', 'The Leela Palace'],
    ['Get a cab for 22 Brigade Road', '22 Brigade Road'],
    ['Take me to the bus stand', 'bus stand'],
    ['Book a cab to Best Buy', 'Best Buy'],
    ['i want a taxi to the station to meet a friend', 'station'],
    ['Book a cab to Auto Nagar tomorrow at 6am', 'Auto Nagar'],
    ["I don't want to go to Hebbal. Get me a cab to Yelahanka.", 'Yelahanka'],
  ])('"%s" keeps its destination', (said, destination) => expect(hear(said)).toEqual({ asks: ['origin'], destination }))

  it.each([
    ["There are two of us, and we're heading over to Bread & Butter Cafe.", 'Bread & Butter Cafe'],
    ['Two seats. Cubbon Park, please', 'Cubbon Park'],
    ['9 Park Lane Block A for 2', '9 Park Lane Block A'],
    ['Lalbagh, and a shared ride is fine', 'Lalbagh'],
    ['Can you take me to Phase I?', 'Phase I'],
    ['to gate no 3, it park', 'gate no 3, it park'],
    ['to Hebbal, sorry, to Whitefield', 'Whitefield'],
    ['To Just For You Salon in a regular cab', 'Just For You Salon'],
  ])('takes "%s" as where to', (said, destination) => {
    expect(hear(['Book a cab from Hebbal', said])).toEqual({ domain: 'mobility', origin: 'Hebbal', destination })
  })

  it.each(['to the office or to Whitefield', 'to Hebbal, no, Whitefield', 'for two people', 'there'])(
    'asks again after "%s"',
    (said) => expect(hear(['Book a cab from MG Road', said])).toEqual({ asks: ['destination'], origin: 'MG Road' }),
  )
})

describe('goods and food', () => {
  const several = (...items: [string, number][]) => ({
    dish: items.map(([name]) => name).join(', '),
    items: items.map(([name, quantity]) => ({ name, quantity })),
  })
  const tiffin = { restaurant: 'Tiffin House' }

  it.each([
    ['Good evening! May I please have a flat white to go?', { dish: 'flat white' }],
    ["I think I'll take a mocha with soy milk and cinnamon.", { dish: 'mocha with soy milk and cinnamon' }],
    ['Three teas please, one iced and the other two hot', { dish: 'teas', quantity: 3 }],
    ['Can I get a latte extra foamy?', { dish: 'latte extra foamy' }],
    ['Order half a dozen samosas', { dish: 'samosas', quantity: 6 }],
    ['I want macaroni and cheese', { dish: 'macaroni and cheese' }],
    ['Order a large, spicy pizza', { dish: 'large spicy pizza' }],
    ['Order a dosa and another dosa', { dish: 'dosa', quantity: 2 }],
    ['Order a dosa to 12.97,77.59', { dish: 'dosa', location: '12.97,77.59' }],
    ['Order 2 x dosa + 1 lassi', several(['dosa', 2], ['lassi', 1])],
    ['Order a dosa from Tiffin House, one kombucha', { ...several(['dosa', 1], ['kombucha', 1]), ...tiffin }],
    ['Order a pizza from Dominos and a dosa from Tiffin House', several(['pizza', 1], ['dosa', 1])],
    ['Order a pizza, make the size 12', { dish: 'pizza' }],
    ['Order mac & cheese', { dish: 'mac & cheese' }],
    ['Order a pizza, no onions', { dish: 'pizza no onions' }],
    ['Order a cake from Bread and Roses', { dish: 'cake', restaurant: 'Bread and Roses' }],
    ['Order a dosa to 4 Hill Road, 2nd Stage', { dish: 'dosa', location: '4 Hill Road, 2nd Stage' }],
    ['two dosas and a biryani from Tiffin House', { ...several(['dosas', 2], ['biryani', 1]), ...tiffin }],
    ['Get me a dosa from Tiffin House and 2 lassis', { ...several(['dosa', 1], ['lassis', 2]), ...tiffin }],
    ['Order a dosa from Tiffin House and biryani', { ...several(['dosa', 1], ['biryani', 1]), ...tiffin }],
    ['Order idli, vada and kesari bath', several(['idli', 1], ['vada', 1], ['kesari bath', 1])],
    ['Order fish and chips and a kombucha', several(['fish and chips', 1], ['kombucha', 1])],
    ['Order a pizza with olives and two colas', several(['pizza with olives', 1], ['colas', 2])],
    ["I'd like a burger. Also get me fries, thanks", several(['burger', 1], ['fries', 1])],
    ['Order two, no, make it three dosas', { dish: 'dosas', quantity: 3 }],
    ['order two dosas no make it three', { dish: 'dosas', quantity: 3 }],
    ['Order 2 dosas from Tiffin House, sorry, 4', { dish: 'dosas', quantity: 4, ...tiffin }],
    ['Order two dosas. Actually, make that three.', { dish: 'dosas', quantity: 3 }],
    ['Order a pizza, no, a burger', { dish: 'burger' }],
    ['Order two dosas, I want three actually', { dish: 'dosas', quantity: 3 }],
    ["Order two dosas, let's make it three", { dish: 'dosas', quantity: 3 }],
    ['Order two dosas, and one more', { dish: 'dosas', quantity: 3 }],
    ['Order 2 dosas, not 2, 3', { dish: 'dosas', quantity: 3 }],
    ['Order dosas, 3 of them', { dish: 'dosas', quantity: 3 }],
    ['Order two lattes, one to go', { dish: 'lattes', quantity: 2 }],
    ['Order two dosas and a coffee, make the dosas three', several(['dosas', 3], ['coffee', 1])],
    ['Order a veg pizza and a corn pizza, no, two veg pizzas', several(['veg pizzas', 2], ['corn pizza', 1])],
    ['order two dosas three idlis', several(['dosas', 2], ['idlis', 3])],
    ['Order a chicken 65 biryani', { dish: 'chicken 65 biryani' }],
    ['Order dosa & idli', several(['dosa', 1], ['idli', 1])],
    ['Order a pizza. Coke too.', several(['pizza', 1], ['Coke', 1])],
    ['Order a pizza, and can you add kombucha', several(['pizza', 1], ['kombucha', 1])],
    ['Order a pizza and two extra large colas', several(['pizza', 1], ['extra large colas', 2])],
    ['Order two pizzas and make them spicy', { dish: 'pizzas', quantity: 2 }],
    ['Order two masala dosas and a lassi, no, three dosas', several(['masala dosas', 3], ['lassi', 1])],
  ])('"%s" is food', (said, parameters) => expect(hear(said)).toEqual({ domain: 'food', ...parameters }))

  it.each([
    ["We've run out of dish tabs, so could you order some more?", { product: 'dish tabs' }],
    ['I need you to purchase a garden hose for me', { product: 'garden hose' }],
    ['Place an order for a pack of AA cells', { product: 'pack of AA cells' }],
    ['Buy Chanel No 5', { product: 'Chanel No 5' }],
    ['Buy shoes, size 9', { product: 'shoes size 9' }],
    ['Buy a TV, 55 inch', { product: 'TV 55 inch' }],
    ['I need a laptop sleeve', { product: 'laptop sleeve' }],
    ['Could you order clothes pegs for me?', { product: 'clothes pegs' }],
    ['I need some more mouthwash, please order it', { product: 'mouthwash' }],
    ['Go online and buy a stapler', { product: 'stapler' }],
    ['Order a cappuccino maker online', { product: 'cappuccino maker' }],
    ['we are out of cling film please order more', { product: 'cling film' }],
    ['I need help with buying a stapler', { product: 'stapler' }],
    ['Order dog food', { product: 'dog food' }],
    ['I need a Kindle Paperwhite', { product: 'Kindle Paperwhite' }],
    ['I want a cover for iPhone 15', { product: 'cover for iPhone 15' }],
    ['I want a recipe book', { product: 'recipe book' }],
    ['Buy a ticket holder', { product: 'ticket holder' }],
    ['Order a colander from Ikea', { product: 'colander' }],
    ['Order lemonade from Costco', { product: 'lemonade' }],
    ['Start an online order for a jar of tahini', { product: 'jar of tahini' }],
    ["We're low on cling film, can you get some more?", { product: 'cling film' }],
    ['My starch ran out so order more', { product: 'starch' }],
    ['I have no starch left, order more', { product: 'starch' }],
    ['Buy starch and then buy borax', { product: 'starch, borax', items: several(['starch', 1], ['borax', 1]).items }],
    [
      'Buy 5 kg rice and 2 soaps',
      {
        product: '5 kg rice, soaps',
        items: [
          { name: '5 kg rice', quantity: 1 },
          { name: 'soaps', quantity: 2 },
        ],
      },
    ],
  ])('"%s" is shopping', (said, parameters) => expect(hear(said)).toEqual({ domain: 'retail', ...parameters }))

  it("leaves a thing to the tenant's own workflow for it", () => {
    const starters = [{ domain: 'tea', operation: 'search', workflow: 'tea', description: '' }]
    expect(hear('I want some green tea')).toEqual({ domain: 'food', dish: 'green tea' })
    expect(hear('I want some green tea', { ...nothingOpen, starters })).toBeUndefined()
  })

  describe('on a network that needs a place', () => {
    const ondc = { ...nothingOpen, flags: ['exact_delivery'] }

    it('asks for it', () => expect(hear('Order a pizza', ondc)).toEqual({ asks: ['location'], dish: 'pizza' }))

    it.each([
      [['Order a pizza to Indiranagar'], 'Indiranagar'],
      [['Order a pizza', 'Indiranagar, please'], 'Indiranagar'],
      [['Order a pizza', 'Deliver it to 12 MG Road, Bengaluru'], '12 MG Road, Bengaluru'],
      [["I'm hungry", 'pizza', "I'm at Indiranagar"], 'Indiranagar'],
      [['Order a pizza', '12.97,77.59 560001'], { gps: '12.97,77.59', area_code: '560001' }],
    ])('searches after %j', (said, location) => {
      expect(hear(said, ondc)).toEqual({ domain: 'food', dish: 'pizza', location })
    })

    it('does not take another request for the place', () => {
      expect(hear(['Order a pizza', 'Get me a burger instead'], ondc)).toEqual({ asks: ['location'], dish: 'burger' })
    })
  })
})

it.each([
  'Remind me later, I need to buy eggs',
  'How do I order a coffee in French?',
  'I drink tea and I buy milk every day',
  'I want a recipe for soup',
  'I need more details',
  'I was trying to buy a kettle when the power went',
  'Get me a phone plan',
  "Please don't order me a pizza",
  'I need auto insurance',
  'Should I buy a boat',
  "I don't need you to buy milk",
  'I want to ride a horse',
  'I took a taxi from the hotel to the beach',
  'I need to get to Delhi by train',
])('"%s" asks for nothing', (said) => expect(hear(said)).toBeUndefined())

it('searches for tickets only when the sentence is not guided, as the first release did', () => {
  const said = 'Buy two tickets for the match'
  expect(hear(said)).toMatchObject({ domain: 'retail', quantity: 2 })
  expect(hear(said, { ...nothingOpen, guided: true })).toBeUndefined()
})

describe('a placed order', () => {
  const accepts = ['status', 'track']
  const open = [{ transaction: 't', domain: 'food', stage: 'placed', offers: [], accepts, operations: accepts }]
  const operationOf = (said: string) => {
    const reading = readStatus(new Sentence(said), { ...nothingOpen, open })
    return reading?.type === 'intent' ? reading.draft.operation : undefined
  }

  it.each([
    ['Has the delivery been dispatched?', 'status'],
    ['Is my food ready yet', 'status'],
    ['Any idea where the courier is?', 'track'],
    ['How much longer for the parcel?', 'track'],
    ['Where can I order a cake?', undefined],
    ['When does the shop open?', undefined],
    ["Don't track it", undefined],
  ])('"%s" is read as %s', (said, operation) => expect(operationOf(said)).toBe(operation))
})
