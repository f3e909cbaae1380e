import { describe, expect, it } from 'vitest'
import { start } from '../../bench/sentences/simulated.ts'

const { converse } = await start()

/** The answer to the last of some guided sentences. */
async function after(situation: string, ...sentences: string[]) {
  const say = await converse(situation)
  const answers = []
  for (const sentence of sentences) answers.push(await say(sentence))
  return answers.at(-1)
}

describe('after the question with the total', () => {
  it.each(['Wonderful!', 'very good', "That's great", 'Okay, perfect', 'fine'])('"%s" gets it again', async (text) => {
    expect((await after('food_total', text)).results.question).toMatch(/clear yes or no. Shall I place/)
    expect((await after('food_total', text, 'yes')).intent.operation).toBe('confirm')
  })

  it.each(['ok', 'Great, go ahead', 'Yes, perfect', 'Sounds good', 'Absolutely'])(
    '"%s" places the order',
    async (text) => expect((await after('food_total', text)).intent.operation).toBe('confirm'),
  )
})

it.each([
  ['food_quoted', 'Add a garlic bread?', 'select'],
  ['ride_quoted', 'The sedan?', 'select'],
  ['ride_quoted', '2', 'select'],
  ['food_selected', 'We only need four', 'select'],
  ['ride_offered', 'Just 3 for us', 'select'],
  ['food_offered', 'I need five', 'search'],
  ['food_offered', 'I am looking for a new laptop', 'search'],
  ['ride_placed', 'I want a burger', 'search'],
  ['food_placed', 'Find me a ride on the night bus from Pune to Goa', 'search'],
  ['ride_quoted', 'Actually I want to go to Mysore', 'search'],
  ['ride_quoted', "I'd rather go to sleep", 'search'],
  ['ride_placed', 'Go to Hebbal instead', 'update'],
  ['ride_placed', 'Change the destination to Hebbal?', 'update'],
  ['food_placed', 'Rate this 2', 'rating'],
  ['food_placed', 'Moby Dick was long, I give it three stars', 'rating'],
  ['food_quoted', 'Get me 2 please', 'select'],
  ['food_placed', 'Cancel that', 'cancel'],
  ['food_quoted', 'Order a burger', 'search'],
  ['retail_selected', 'Buy a laptop', 'search'],
  ['ride_quoted', 'Book a cab from Domlur to Hebbal', 'search'],
  ['ride_selected', 'Order a new kettle, mine is leaking', 'search'],
  ['food_name', 'Meera', 'init'],
  ['food_name', 'Mysore.', 'init'],
  ['food_name', 'My name is wrong', 'init'],
  ['food_name', 'Nandi Hills', 'init'],
  ['food_name', 'Yes, Kind Hearts', 'init'],
  ['food_name', "I'm Italian", 'init'],
  ['food_address', 'rank Ivory Towers 2 out of 7', 'init'],
  ['food_address', '5 road trip ideas', 'init'],
  ['food_address', 'Rank 12 Angry Men Street', 'init'],
  ['food_address', 'Play 1999, Purple Rain, Kiss', 'init'],
  ['food_name', 'Jazz, please', 'init'],
  ['food_name', 'Cubbon Park', 'init'],
  ['food_name', 'Name is Weekly review', 'init'],
  ['food_address', '3 Nights in Lake Town', 'init'],
])('at %s, "%s" waits for a yes', async (situation, text, operation) => {
  expect((await after(situation, text)).results.question).toMatch(/^(Shall I|Do you mean)/)
  expect((await after(situation, text, 'yes')).intent.operation).toBe(operation)
  for (const other of ['no', 'lovely', 'never mind']) expect((await after(situation, text, other)).intent).toBeNull()
})

it.each([
  ['food_quoted', 'Could you add a garlic bread?', 'select'],
  ['food_quoted', 'Actually, four', 'select'],
  ['ride_quoted', 'The second one', 'select'],
  ['ride_offered', '2', 'select'],
  ['ride_placed', 'Order a burger', 'search'],
  ['food_placed', 'Four stars', 'rating'],
  ['food_placed', "I'd give it 4 out of 5, thanks", 'rating'],
  ['ride_placed', 'Rate this ride 2', 'rating'],
  ['ride_placed', 'Cancel my ride', 'cancel'],
  ['ride_quoted', 'Order me a burger, please', 'search'],
  ['food_quoted', 'Order a burger from Dominos instead, please', 'search'],
  ['food_placed', 'Five stars, thank you very much', 'rating'],
  ['food_name', 'My name is Meera', 'init'],
  ['food_name', 'Meera Nair', 'init'],
  ['food_name', "I'm Meera Nair", 'init'],
  ['food_address', 'No. 5, Church Street, Bengaluru', 'init'],
])('at %s, "%s" is done at once', async (situation, text, operation) =>
  expect((await after(situation, text)).intent.operation).toBe(operation),
)

it.each([
  ['retail_selected', 'Could you make it for 18:15'],
  ['ride_quoted', 'Actually, send the report to Ravi instead'],
  ['ride_quoted', "Don't go to Hebbal instead"],
  ['ride_placed', 'Pick me up from Domlur instead'],
  ['ride_quoted', 'Five stars'],
  ['none', 'Buy a ferry ticket'],
  ['retail_offered', 'Buy petrol'],
])('at %s, "%s" changes nothing', async (situation, text) => expect((await after(situation, text)).intent).toBeNull())

describe('after a question that reads a change back', () => {
  it.each(['Yes, order it', 'Confirm', 'ok, place the order', 'Great', 'I want to pay'])(
    '"%s" gets it again, and places no order',
    async (text) => {
      const said = ['I want three burgers and a coke from Dominos', text, text]
      expect((await after('food_quoted', ...said)).results.question).toBe(
        'I need a clear yes or no. Shall I start a new search for 3 × burgers and coke from Dominos?',
      )
      expect((await after('food_quoted', ...said, 'yes')).intent.operation).toBe('search')
      expect((await after('food_quoted', ...said, 'no', 'confirm')).intent.operation).toBe('confirm')
    },
  )

  it.each(['Great', 'Yes, confirm'])('"%s" loses no details', async (text) =>
    expect((await after('food_name', 'meera', text, 'yes')).intent.parameters).toMatchObject({
      name: 'meera',
      phone: '9876543210',
    }),
  )

  it('a long no closes it', async () =>
    expect((await after('food_placed', 'Cancel that', 'No, leave it as it is', 'ok')).intent).toBeNull())

  it.each([
    ['food_name', ['meera', 'No, Mira', 'yes'], { name: 'Mira' }],
    ['food_name', ['meera', "No, it's Mira Nair", 'yes'], { name: 'Mira Nair' }],
    ['food_name', ['meera', 'No, my name is Mira'], { name: 'Mira' }],
    ['food_name', ['meera', 'no my name is Mira'], { name: 'Mira' }],
    ['food_address', ['Domlur', 'No, 14 Church Street'], { address: '14 Church Street' }],
  ])('at %s, %j is a correction', async (situation, said, details) =>
    expect((await after(situation, ...said)).intent.parameters).toMatchObject(details),
  )
})

it.each([
  ['none', 'Buy a 12 pack of batteries', { product: '12 pack of batteries' }],
  ['none', 'Order an 8 slice pizza', { dish: '8 slice pizza' }],
  ['none', 'Order a 2 dosas', { dish: 'dosas', quantity: 2 }],
  ['food_quoted', 'Add a 6 pack of coke', { items: [{ quantity: 1 }, { name: '6 pack coke', quantity: 1 }] }],
])('at %s, tells a size from a quantity in "%s"', async (situation, text, parameters) =>
  expect((await after(situation, text)).intent.parameters).toMatchObject(parameters),
)

it.each([
  ['none', /^What do you want to order/],
  ['food_quoted', /say "confirm"/],
])('at %s, does not ask what kind of thing "please order" names', async (situation, question) =>
  expect((await after(situation, 'Please order')).results.question).toMatch(question),
)

it('takes "cancel it" as a yes to the question whether to cancel', async () =>
  expect((await after('ride_placed', 'cancel', 'Yes, cancel it')).intent.operation).toBe('cancel'))

it.each([[['no', 'Meera Nair']], [['Meera Nair']], [['My name is Meera Nair']]])(
  'keeps the other details when a doubtful name is followed by %j',
  async (rest) =>
    expect((await after('food_name', 'Jazz, please', ...rest)).intent.parameters).toEqual({
      name: 'Meera Nair',
      phone: '9876543210',
      address: '12 MG Road',
    }),
)

describe('a first name by itself, while other details are missing', () => {
  const asked = ['check out', 'Meera']

  it('is read back along with the question for those', async () =>
    expect((await after('ride_selected', ...asked)).results.question).toBe(
      'Shall I put the order under the name "Meera"? If so, what is your phone number?',
    ))

  it.each([
    [['9876543210'], 'Meera'],
    [['Yes, 9876543210'], 'Meera'],
    [['yes', '9876543210'], 'Meera'],
    [['Absolutely, 9876543210'], 'Meera'],
    [["That's right, 9876543210"], 'Meera'],
    [['Asha Rao, 9876543210'], 'Asha Rao'],
  ])('and then %j gives the name %s', async (rest, name) =>
    expect((await after('ride_selected', ...asked, ...rest)).intent.parameters).toEqual({ name, phone: '9876543210' }),
  )

  it.each([[['no', '9876543210']], [['No, 9876543210']]])('is dropped by %j', async (rest) =>
    expect((await after('ride_selected', ...asked, ...rest)).results.missing).toEqual(['name']),
  )

  it.each(['9876543210, but the name is wrong', 'my number is 9876543210, wrong name though'])(
    'is not replaced by "%s"',
    async (text) => expect((await after('ride_selected', ...asked, text)).intent).toBeNull(),
  )

  it.each([
    [['No. 5, Church Street, Bengaluru'], '5, Church Street, Bengaluru'],
    [['Domlur', 'yes'], 'Domlur'],
    [['yes, Domlur'], 'Domlur'],
  ])('is kept with the address %j', async (rest, address) => {
    const { intent } = await after('food_selected', ...asked, ...rest, '9876543210')
    expect(intent.parameters).toEqual({ name: 'Meera', phone: '9876543210', address })
  })

  it('is not accepted by more small talk', async () =>
    expect((await after('food_selected', 'check out', 'Mysore', 'Lake Town', 'no')).results.missing).toContain('name'))
})

it('asks before a name takes the place of one that was given', async () =>
  expect((await after('food_address', 'My name is Robin')).results.question).toMatch(/under the name "Robin"/))

it.each([
  ['Actually go to Hebbal instead', 'MG Road', 'Hebbal'],
  ['No, take me to the bus station instead of the airport', 'MG Road', 'bus station'],
  ['Could you drop us at 4 Hill Road instead?', 'MG Road', '4 Hill Road'],
  ['pick me up from Domlur instead', 'Domlur', 'airport'],
  ["I'd rather start from Domlur", 'Domlur', 'airport'],
])('keeps the other end of the ride on "%s"', async (text, origin, destination) =>
  expect((await after('ride_quoted', text)).intent.parameters).toEqual({ origin, destination }),
)

it('hints at a workflow without saying its word twice', async () => {
  const { question } = (await after('none', 'What a day')).results
  expect(question).toContain('"analyze"')
  expect((await after('none', 'analyze')).results.question).not.toMatch(/didn't understand/)
})
