import { describe, expect, it } from 'vitest'
import orderSentences from '../../src/commerce/sentences/index.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import type { Reading, Situation } from '../../src/intents/mapper/reading.ts'
import { readByRules } from '../../src/intents/mapper/rules.ts'

const starters = ['mobility', 'retail', 'food'].map((domain) => ({
  domain,
  operation: 'search',
  workflow: domain,
  description: '',
  input: compileSchema({ type: 'object' }),
}))

/** What the last of the sentences is read as, when each answers the question that the one before led to. */
function hear(said: string | string[]) {
  let reading: Reading | undefined
  for (const sentence of [said].flat()) {
    const asked: Situation['asked'] =
      reading?.type === 'question' && reading.draft ? { draft: reading.draft, missing: reading.missing } : undefined
    reading = readByRules(sentence, { readers: [orderSentences], starters, open: [], asked })
  }
  if (reading?.type === 'question') return { asks: reading.missing }
  return reading?.type === 'intent' ? { domain: reading.draft.domain, ...reading.draft.parameters } : {}
}

describe('a request to a shop', () => {
  it.each([
    ['Order a colander', 'colander'],
    ['Could you order Harpic for us', 'Harpic'],
    ['We need a new doorbell', 'doorbell'],
    ['I want a Fitbit', 'Fitbit'],
    ['Search Flipkart for a theremin', 'theremin'],
    ['Put in an order with Ikea for a trivet', 'trivet'],
    ['Have Blinkit send me camphor', 'camphor'],
    ['Add a trivet to my cart', 'trivet'],
    ['Buy my sister a kite', 'kite'],
    ['How about ordering some camphor', 'camphor'],
    ['we ran out of camphor need more', 'camphor'],
    ["We're low on camphor, so get some", 'camphor'],
    ['Camphor is running low, please order more', 'Camphor'],
    ["There's no camphor left, buy some", 'camphor'],
    ['Our kettle broke, so order new ones', 'kettle'],
    ['We have no camphor, so make an order', 'camphor'],
    ['Our camphor is nearly finished, order more', 'camphor'],
    ['Reorder my favourite soap', 'soap'],
    ['Find and buy a trivet', 'trivet'],
    ['Order a 500 rupee gift card', '500 rupee gift card'],
    ['Order the jam on my grocery list', 'jam'],
  ])('"%s" is a search', (said, product) => expect(hear(said)).toEqual({ domain: 'retail', product }))

  it.each([
    'I need jam on the list',
    'Put jam on my shopping list',
    'Read me everything on my shopping list',
    "Don't order everything on my shopping list",
    "We ran out of camphor but don't get more",
    'I want a review of the book',
    'Find a recipe for a cake',
    'Check Amazon for the price of a kettle',
  ])('"%s" is none, and asks for no product', (said) => {
    expect(hear(said)).not.toHaveProperty('domain')
    expect(hear(said)).not.toEqual({ asks: ['product'] })
  })
})

describe('a request that names no product', () => {
  it.each([
    'Buy whatever is on our list',
    'Order the whole grocery list',
    'Have everything on our grocery list ordered',
    'Buy something',
    'Order me a few things',
    "I'd like to place an order",
    'I need to do some shopping',
  ])('"%s" gets a question, whose answer is searched for', (said) => {
    expect(hear(said)).toEqual({ asks: ['product'] })
    expect(hear([said, 'a kettle'])).toEqual({ domain: 'retail', product: 'kettle' })
  })

  it('leaves open whether an order goes to a shop or a kitchen', () => {
    expect(hear(['Order something', 'a dosa'])).toEqual({ domain: 'food', dish: 'dosa' })
    expect(hear(['Order something', 'a bibimbap', 'food'])).toEqual({ domain: 'food', dish: 'bibimbap' })
  })
})

describe('what the first release searched for', () => {
  it.each([
    ['I want a phone like the iPhone', 'phone like the iPhone'],
    ['Buy the shopping list pad', 'shopping list pad'],
    ['I need a laptop for email', 'laptop for email'],
    ['Find a book of jokes', 'book of jokes'],
    ['Order a book on insurance', 'book on insurance'],
    ['I want a Lord of the Rings book', 'Lord of the Rings book'],
    ['Get me a phone in stock', 'phone in stock'],
    ['Buy chicken stock', 'chicken stock'],
    ['Buy Out of Africa', 'Out of Africa'],
    ['Buy a ferry ticket', 'ferry ticket'],
  ])('"%s" goes to a shop', (said, product) => expect(hear(said)).toEqual({ domain: 'retail', product }))

  it.each([
    'I want a sub sandwich',
    'Can I have a galao with soy milk',
    'I want a pizza from the list',
    'Eat a pizza if you can',
    'Burger meal deal from KFC',
  ])('"%s" goes to a kitchen', (said) => expect(hear(said)).toHaveProperty('domain', 'food'))
})

it.each(['Order some grilled halloumi', 'Order lamb chops', 'Order chicken lollipops'])(
  '"%s" may be a dish, and gets a question',
  (said) => expect(hear(said)).toEqual({ asks: ['domain'] }),
)

describe('stray words in a list', () => {
  it.each(['quickly', 'and hurry up', 'cheers mate', 'nothing else', 'and pay by cash', 'any brand', 'the cheap ones'])(
    '"%s" is no item',
    (words) => expect(hear(`Buy soap, ${words}`)).toEqual({ domain: 'retail', product: 'soap' }),
  )

  it('lose no item after them, known or not', () => {
    expect(hear('Buy soap, um, tahini, jelly and any bread')).toHaveProperty('product', 'soap, tahini, jelly, bread')
  })

  it('stay with the thing that they describe', () => {
    expect(hear('Buy a shirt, blue, under 900')).toEqual({ domain: 'retail', product: 'shirt blue under 900' })
  })
})
