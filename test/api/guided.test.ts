import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { startWithSandbox } from '../support/sandbox.ts'
import { type ScriptedModel, startScriptedModel } from '../support/scripted-model.ts'
import { guidedTalk } from '../support/talk.ts'

type Network = Awaited<ReturnType<typeof startWithSandbox>>

const CAB = 'Book me a cab from MG Road to the airport'
const ASHA = "I'm Asha Rao, 9876543210, deliver to 12 MG Road"
const WINDOW = { BECKN_SEARCH_WINDOW: '3s' }
const PLACED = 'confirmation_completed'
const ASKED = 'needs_clarification'

const cartIn = ({ results }) => results.order.items.map(({ name, quantity }) => `${quantity} ${name}`)

describe.concurrent('a guided conversation', () => {
  let network: Network
  beforeAll(async () => {
    network = await startWithSandbox(WINDOW)
  })
  afterAll(() => network.stop())

  async function quoted(guided = true) {
    const talk = guidedTalk(network.rondo, guided)
    const { offers } = (await talk.say(CAB)).results
    return { ...talk, offers, quote: await talk.say('the cheapest', ASHA) }
  }

  it('asks once with the total, and takes only the very next yes', async () => {
    const { id, say, quote } = await quoted()
    expect((await say('Sounds good')).results.question).toContain(quote.results.order.price.value)
    for (const between of ['no', 'What a day', "That's wrong", 'Nice weather']) {
      expect((await say(between)).state, between).toBe(ASKED)
      expect((await say('yes')).state, between).toBe(ASKED)
    }
    expect((await say('yes')).state).toBe(PLACED)
    expect((await say('yes')).state).toBe(ASKED)
    const { body } = await network.rondo.get(`/v1/conversations/${id}/messages`)
    expect(JSON.stringify(body)).toContain(JSON.stringify(quote.results.summary))
  })

  it('asks again if the order changed after the question', async () => {
    const { say, send, offers } = await quoted()
    await say('yes')
    await send({ domain: 'mobility', operation: 'select', parameters: { offer_id: offers.at(-1).id } })
    const parameters = { name: 'Asha Rao', phone: '9876543210' }
    const { results } = await send({ domain: 'mobility', operation: 'init', parameters })
    expect((await say('yes')).results.question).toContain(results.order.price.value)
    expect((await say('yes')).results.order.price).toEqual(results.order.price)
  })

  it('counts a yes that is sent twice with one key as one', async () => {
    const { send } = await quoted()
    const thrice = async (key: string) => [
      ...(await Promise.all([1, 2].map(() => send({ query: 'yes' }, key)))),
      await send({ query: 'yes' }, key),
    ]
    expect((await thrice('first')).map(({ state }) => state)).toEqual([ASKED, ASKED, ASKED])
    const placed = await thrice('second')
    expect(placed.map(({ state }) => state)).toEqual([PLACED, PLACED, PLACED])
    expect(new Set(placed.map(({ results }) => results.order.id)).size).toBe(1)
  })

  it('takes two yeses that are sent together as one', async () => {
    const { say } = await quoted()
    const together = await Promise.all([say('yes'), say('yes')])
    expect(together.map(({ state }) => state)).toEqual([ASKED, ASKED])
    expect((await say('yes')).state).toBe(PLACED)
  })

  it('takes a yes only from the user who was asked', async () => {
    const { id } = await quoted()
    const yesFrom = async (user_id: string) => {
      const context = { conversation_id: id, guided: true, user_id }
      return (await network.rondo.post('/v1/intents', { query: 'yes', context })).body.state
    }
    expect([await yesFrom('asha'), await yesFrom('ravi'), await yesFrom('ravi')]).toEqual([ASKED, ASKED, PLACED])
  })

  it('says in plain words what is left to do when a confirm comes before any choice', async () => {
    const { say } = guidedTalk(network.rondo)
    expect((await say('Order a dosa', 'confirm')).results.question).toMatch(/Nothing has been ordered yet.*cheapest/)
    expect((await say(ASHA)).results.question).toMatch(/your choice before your details/)
    expect((await say('Order a dosa from Nowhere Cafe', 'hello')).results.question).toMatch(/found nothing/)
  })

  it('asks about an address outside the area that was searched', async () => {
    const { say } = guidedTalk(network.rondo)
    const { results } = await say('Order a dosa near Koramangala', 'the cheapest', ASHA)
    expect(results.question).toContain('Is "12 MG Road" in Koramangala?')
    expect((await say('yes')).state).toBe('initialization_completed')
  })

  it('searches again when the destination changes before the ride is booked', async () => {
    const { say } = await quoted()
    const { results } = await say('Change the destination to Whitefield', 'the cheapest')
    expect(results.summary).toMatch(/from MG Road to Whitefield/)
  })

  it('changes one end of a ride, and asks before it cancels a ride that is not named', async () => {
    const { say } = await quoted()
    const { results } = await say(
      'Actually go to Whitefield instead',
      'pick me up from Indiranagar instead',
      'the cheapest',
    )
    expect(results.summary).toMatch(/from Indiranagar to Whitefield/)
    expect((await say('yes', 'Awesome')).results.question).toMatch(/clear yes or no/)
    expect((await say('yes')).state).toBe(PLACED)
    expect((await say('cancel that')).results.question).toBe('Shall I cancel your order?')
    expect((await say('yes')).state).toBe('cancel_completed')
  })

  it('is not the default for a key', async () => {
    const { say } = await quoted(false)
    expect((await say('yes', 'yes')).state).toBe(ASKED)
    expect((await say('What a day')).code).toBe('unknown_intent')
  })

  it('is the default for a token', async () => {
    const { token } = (await network.rondo.post('/v1/tokens', { user_id: 'asha', workflows: ['mobility'] })).body
    const headers = { authorization: `Bearer ${token}` }
    const { body } = await network.rondo.post('/v1/intents', { query: 'What a day' }, { headers })
    expect(body.results.question).toMatch(/book a cab/)
    expect(body.results.question).not.toMatch(/pizza|intent|domain|parameter/)
  })

  it('fills and changes a cart, and asks for the details once', async () => {
    const { say, send } = guidedTalk(network.rondo)
    expect(cartIn(await say('Order two dosas and a biryani', 'the cheapest'))).toEqual([
      '2 Masala Dosa',
      '1 Chicken Biryani',
    ])
    expect(cartIn(await say('make it three', 'the dosa'))).toEqual(['3 Masala Dosa', '1 Chicken Biryani'])
    expect((await say('Asha Rao, 9876543210')).results.missing).toEqual(['address'])
    expect((await say('12 MG Road')).state).toBe('initialization_completed')
    await say('remove the biryani')
    const added = await send({ query: 'add a paneer pizza' }, 'add')
    expect([added.state, cartIn(added)]).toEqual(['initialization_completed', ['3 Masala Dosa', '1 Paneer Pizza']])
    expect(await send({ query: 'add a paneer pizza' }, 'add')).toEqual(added)
    expect((await say('add garlic bread')).results.question).toContain('Tiffin House has no garlic bread')
    expect(cartIn(await say('yes', 'yes'))).toEqual(['3 Masala Dosa', '1 Paneer Pizza'])
  })

  it('says if no store has everything', async () => {
    const { say } = guidedTalk(network.rondo)
    expect((await say('Order two garlic breads and a dosa', 'the cheapest')).results.question).toMatch(
      /No one store has both/,
    )
    expect(cartIn(await say('only the garlic bread'))).toEqual(['2 Garlic Bread'])
  })

  it('corrects a quantity before the choice, and keeps the cart when the store refuses an item', async () => {
    const { say } = guidedTalk(network.rondo)
    expect(cartIn(await say('Order two dosas', 'make it three', 'the first one'))).toEqual(['3 Masala Dosa'])
    expect((await say('add a lassi')).results.question).toMatch(/done: Mango Lassi is out of stock.*is 295.00 INR/)
    expect(cartIn(await say('ok', ASHA))).toEqual(['3 Masala Dosa'])
  })
})

describe('with a model that answers adversely', () => {
  let network: Network
  let model: ScriptedModel
  beforeAll(async () => {
    model = await startScriptedModel()
    network = await startWithSandbox({ ...WINDOW, ...model.vars, MODEL: 'openai:m' })
  })
  afterAll(() => Promise.all([network.stop(), model.stop()]))

  const answers = (operation: string | null, parameters = {}, rest = {}) =>
    model.otherwise(() => [JSON.stringify({ domain: operation && 'mobility', operation, parameters, ...rest })])

  it('asks again if a chat message came after the question', async () => {
    const { id, say } = guidedTalk(network.rondo)
    answers(null)
    expect((await say(CAB, 'the cheapest', ASHA, 'yes')).results.question).toMatch(/Shall I place/)
    model.otherwise(() => ['Would you like a joke?'])
    expect(
      (await network.rondo.post(`/v1/conversations/${id}/messages?wait=20`, { text: 'I am bored' })).status,
    ).toBeLessThan(300)
    expect((await say('yes')).state).toBe(ASKED)
    expect((await say('yes')).state).toBe(PLACED)
  })

  it('changes no order on a sentence that does not bear it out', async () => {
    const { say } = guidedTalk(network.rondo)
    const sent = async () => (await network.sandbox.requests()).length
    async function expectNothingFrom(readings: Parameters<typeof answers>[]) {
      const before = await sent()
      for (const reading of readings) {
        answers(...reading)
        expect((await say('Lovely weather for 5 ducks')).state, String(reading[0])).toBe(ASKED)
      }
      expect(await sent()).toBe(before)
    }
    answers(null)
    const { offers } = (await say(CAB)).results
    const mallory = { name: 'Mallory', phone: '9000000000' }
    await say('the cheapest')
    await expectNothingFrom([
      ['init', mallory],
      ['init', { name: 'Mallory' }, { question: 'Phone?', missing: ['phone'] }],
    ])
    expect((await say('My phone is 9876543210')).results.missing).toEqual(['name'])
    expect((await say('Asha Rao')).intent.parameters).toEqual({ name: 'Asha Rao', phone: '9876543210' })

    await expectNothingFrom([
      ['search', { origin: 'weather', destination: 'ducks' }],
      ['confirm'],
      ['cancel'],
      ['select', { offer_id: offers.at(-1).id }],
    ])
    expect((await say('yes')).results.order.items[0].name).toBe(offers.at(-1).name)

    await say('yes')
    await expectNothingFrom([[null, {}, { question: 'Shall I place the order?', missing: ['confirmation'] }]])
    expect((await say('yes')).state).toBe(ASKED)
    expect((await say('yes')).state).toBe(PLACED)
    await expectNothingFrom([['rating', { value: 5 }], ['update', { destination: 'ducks' }], ['cancel']])
  })
})
