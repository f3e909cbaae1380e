import { describe, expect, it } from 'vitest'
import emotion from '../../src/builtins/emotion.ts'
import entities from '../../src/builtins/entities.ts'
import { callContext, failureOf } from './builtin-context.ts'

describe('emotion', () => {
  it.each([
    ['I am happy', 'positive', []],
    ['I am not happy', 'negative', ['happy']],
    ['It isn’t bad', 'positive', ['bad']],
    ['not good', 'negative', ['good']],
    ['It is not very good', 'negative', ['good']],
    ["I don't think it is good", 'negative', ['good']],
    ['It was not good or helpful', 'negative', ['good', 'helpful']],
    ['No problems at all', 'positive', ['problems']],
    ["I don't like it", 'negative', ['like']],
    ["I can't wait, it is great", 'positive', []],
    ["I can't wait for the great day", 'positive', []],
    ['It is not red but lovely', 'positive', []],
    ['It did not rain. Wonderful', 'positive', []],
    ["I didn't sleep and feel awful", 'negative', []],
    ['No, it is great', 'positive', []],
    ['Not only good, also cheap', 'positive', []],
    ["It couldn't be better", 'positive', []],
    ["I can't stand it", 'negative', []],
    ['pretty bad', 'negative', []],
    ['Good food, bad service', 'mixed', []],
    ['It shipped ❤️', 'positive', []],
    ['It looks like a constructor', 'neutral', []],
    ['', 'neutral', []],
  ])('reads %j as %s', (text, label, negated) => {
    expect(emotion({ text })).toMatchObject({ label, negation: { present: negated.length > 0, terms: negated } })
  })

  it('shows the terms behind its figures', () => {
    expect(emotion({ text: 'Very happy, not sad!' })).toEqual({
      valence: 0.733,
      intensity: 0.825,
      label: 'positive',
      negation: { present: true, terms: ['sad'] },
      terms: [
        { term: 'happy', score: 4.5, negated: false },
        { term: 'sad', score: 1, negated: true },
      ],
      term_count: 2,
    })
  })

  it('scales a term by the modifier before it', () => {
    const texts = ['slightly angry', 'kind of angry', 'angry', 'really angry', 'so so very angry', 'very tall, angry']
    expect(texts.map((text) => emotion({ text }).terms[0]?.score)).toEqual([-1.5, -1.5, -3, -4.5, -6, -3])
  })

  it('rates all of a long text, and lists its first terms', () => {
    const result = emotion({ text: '😡'.repeat(100_000) })
    expect(result).toMatchObject({ valence: -1, term_count: 100_000 })
    expect(result.terms).toHaveLength(1000)
  })
})

describe('entities', () => {
  const find = async (text: string) => (await entities({ text }, callContext())).entities
  const named = async (text: string) => (await find(text)).map(({ type, text }) => `${type}: ${text}`)

  it('finds names, without the punctuation around them', async () => {
    expect(await named('Dr. Ada Lovelace of Microsoft took Sarah’s dog to New York, Paris and "London".')).toEqual([
      'person: Dr. Ada Lovelace',
      'organization: Microsoft',
      'person: Sarah',
      'place: New York',
      'place: Paris',
      'place: London',
    ])
  })

  it('keeps neighbouring amounts apart', async () => {
    expect(await named('Pay $1,200.50, €30, 20 dollars or ₹500, 15% of $3 million.')).toEqual([
      'money: $1,200.50',
      'money: €30',
      'money: 20 dollars',
      'money: ₹500',
      'percentage: 15%',
      'money: $3 million',
    ])
  })

  it('finds dates and addresses', async () => {
    const text =
      'Mail ada@example.com by March 3rd, 2024, see https://example.com/2024-05-01, or call (415) 555-2671 tomorrow.'
    expect(await named(text)).toEqual([
      'email: ada@example.com',
      'date: March 3rd, 2024',
      'url: https://example.com/2024-05-01',
      'phone: (415) 555-2671',
      'date: tomorrow',
    ])
  })

  it('trims the punctuation around a weekday', async () => {
    expect(await named('It came late (Friday) and, on Monday, it left.')).toEqual(['date: Friday', 'date: on Monday'])
  })

  it.each(['', 'We may march on now.', 'She sat in the sun.'])('finds nothing in %j', async (text) => {
    expect(await find(text)).toEqual([])
  })

  it('gives true offsets throughout a long text', async () => {
    const text = "  🎉 We didn't see   Tim Cook in New York.\r\n\r\n".repeat(200)
    const found = await find(text)
    expect(found.map(({ start, end }) => text.slice(start, end))).toEqual(
      Array(200).fill(['Tim Cook', 'New York']).flat(),
    )
  })

  it('stops when it is cancelled', async () => {
    const call = entities({ text: 'word '.repeat(1000) }, callContext(AbortSignal.abort(new Error('cancelled'))))
    await expect(call).rejects.toThrow('cancelled')
  })
})

it.each([emotion, entities])('%o refuses a text over the limit', async (handler) => {
  expect(await failureOf(() => handler({ text: 'a'.repeat(100_001) }, callContext()))).toMatchObject({
    code: 'limit_exceeded',
    message: 'The text is over the limit of 100,000 characters',
  })
})
