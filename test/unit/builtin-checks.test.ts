import { describe, expect, it } from 'vitest'
import type { Json, JsonObject } from '../../src/base/json.ts'
import coherence from '../../src/builtins/coherence.ts'
import completeness from '../../src/builtins/completeness.ts'
import relevance from '../../src/builtins/relevance.ts'
import { failureOf } from './builtin-context.ts'

const call = (output: Json, input: Json = null, outputs: JsonObject = {}) => ({ output, input, outputs, node: 'write' })

describe('completeness', () => {
  it.each<[Json]>([
    [0],
    [false],
    ['A title with no full stop'],
    ['We went with plan A'],
    ['Ask Mr. Smith'],
    ['See [your account](/me).'],
    ['```\ncode\n```'],
  ])('passes %j', (output) => expect(completeness(call(output)).score).toBe(1))

  it.each<[Json, string]>([
    [null, 'is null'],
    [' ', 'is empty'],
    [[], 'is empty'],
    [{}, 'is empty'],
    ['N/A', 'holds a placeholder'],
    ['Dear [Your Name], welcome.', 'holds a placeholder'],
    ['Hello {{ name }}.', 'holds a placeholder'],
    ['The main reason for this is the', 'looks cut off'],
    ['Sales rose this year. Costs also went up by rough', 'looks cut off'],
    ['```js\nlet a = 1', 'looks cut off'],
  ])('finds that %j %s', (output, flaw) => {
    expect(completeness(call(output))).toEqual({ score: 0, reason: `1 of 1 value incomplete: output ${flaw}.` })
  })

  it('scores the share of sound values and names the others', () => {
    expect(completeness(call({ title: 'Tides', pages: 3, parts: [{ body: 'TODO' }], author: null }))).toEqual({
      score: 0.5,
      reason: '2 of 4 values incomplete: output.parts[0].body holds a placeholder and output.author is null.',
    })
  })

  it('never rounds a flaw away', () => {
    expect(completeness(call([...Array(10_000).fill(1), null])).score).toBe(0.999)
  })
})

describe('relevance', () => {
  const input = { question: 'Why do the tides follow the moon?' }

  it('matches stems, and ignores stop words and keys', () => {
    expect(relevance(call({ text: 'Each tide follows the Moon’s pull.' }, input)).score).toBe(1)
    expect(relevance(call('Why do the cats question it?', input)).score).toBe(0)
  })

  it('names what is missing', () => {
    expect(relevance(call('The moon is bright.', input))).toEqual({
      score: 0.333,
      reason: 'The output takes up 1 of the input\'s 3 content words. It lacks "tides" and "follow".',
    })
  })

  it('passes when there is nothing to compare with', () => {
    expect(relevance(call('Anything')).score).toBe(1)
  })

  it('reads megabytes to the end', () => {
    expect(relevance(call(`${'x'.repeat(2_000_000)} moon`, 'moon')).score).toBe(1)
  })

  it('refuses too large a vocabulary', async () => {
    const words = Array.from({ length: 100_001 }, (_, index) => `w${index}`).join(' ')
    expect(await failureOf(() => relevance(call('', words)))).toMatchObject({ code: 'limit_exceeded' })
  })
})

describe('coherence', () => {
  const against = (output: Json, outputs: JsonObject) => coherence(call(output, null, outputs))

  it.each<[string, Json, JsonObject, number]>([
    ['no earlier output', 'Anything', {}, 1],
    ['its own earlier round', { total: 2 }, { write: { total: 1 } }, 1],
    ['a restatement', 'The bridge is safe.', { survey: 'We looked closely. The bridge is safe.' }, 1],
    ['an unrelated text', 'Cats sleep.', { survey: 'The bridge is safe.' }, 0.4],
    ['a denial', 'The pump doesn’t work.', { survey: 'The pump works.' }, 0.333],
    ['an answer to a question', 'The bridge is not safe.', { ask: 'Is the bridge safe?' }, 1],
    ['a changed flag', { ok: false }, { survey: { ok: true } }, 0.333],
    ['siding with one of two', { ok: false }, { a: { ok: true }, b: { ok: false }, c: { ok: true } }, 1],
    ['free text that differs', { text: 'safe bridge' }, { survey: { text: 'bridge safe' } }, 1],
    ['a reordered list', { ids: [1, 2] }, { survey: { ids: [2, 1] } }, 1],
  ])('scores %s', (_name, output, outputs, score) => {
    expect(against(output, outputs).score).toBe(score)
  })

  it('quotes both sides of a contradiction', () => {
    expect(against({ item: 'tea', total: 12 }, { quote: { item: 'Tea', total: 10 } })).toEqual({
      score: 0.233,
      reason:
        '1 contradiction: output.total is 12 (in quote, output.total is 10). Vocabulary shared with earlier outputs: 50%.',
    })
  })
})
