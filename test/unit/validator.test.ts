import { dereference, validate } from '@cfworker/json-schema'
import { describe, expect, it } from 'vitest'
import { Report } from '../../src/base/issue.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import { checkSchema } from '../../src/graph/schema-check.ts'
import { Pattern } from '../../src/graph/validation/pattern.ts'
import { seeded } from './simulation.ts'

const ROUNDS = 1_500
const some = (random, most, make) => Array.from({ length: random.below(most + 1) }, make)

const ATOMS =
  String.raw`a b a b . \d \s \W [ab] [^a] [\]a] [^] [] \p{L} 😀 \u{1F600} \uD83D\uDE00 \x61 \n \1 \2 \k<n>`.split(' ')
const QUANTIFIERS = ['', '', '', '*', '+', '?', '*?', '+?', '{2}', '{0,2}', '{1,}', '{1,3}?', '{0}']

function randomPattern(random, depth) {
  const term = () => {
    if (random.chance(0.12)) return random.pick(['^', '$', '\\b', '\\B'])
    if (depth === 0 || random.chance(0.6)) return random.pick(ATOMS) + random.pick(QUANTIFIERS)
    const opening = random.pick(['(', '(', '(', '(?:', '(?<n>', '(?=', '(?!', '(?<=', '(?<!'])
    return `${opening}${randomPattern(random, depth - 1)})${/[=!]/.test(opening) ? '' : random.pick(QUANTIFIERS)}`
  }
  const sequence = () => some(random, 3, term).join('')
  return random.chance(0.25) ? `${sequence()}|${sequence()}` : sequence()
}

function compileNative(source) {
  try {
    return new RegExp(source, 'uy')
  } catch {
    return undefined
  }
}

it('matches random patterns as the native engine does', () => {
  let compared = 0
  for (let seed = 0; seed < ROUNDS * 2; seed++) {
    const random = seeded(seed)
    const source = random.chance(0.5) ? `^(?:${randomPattern(random, 2)})$` : randomPattern(random, 2)
    const native = compileNative(source)
    if (!native) continue
    const matches = (text) => new Pattern(source, text.length, { charge() {} }).test(text)
    for (let round = 0; round < 8; round++, compared++) {
      const characters = some(random, 5, () => random.pick([...'aaabb1 \né😀']))
      const text = characters.join('')
      // Left to itself, V8 also tries an empty match between the halves of a surrogate pair.
      const expected = [...characters, ''].some((_, index) => {
        native.lastIndex = characters.slice(0, index).join('').length
        return native.test(text)
      })
      if (matches(text) !== expected) expect.fail(`${source} on ${JSON.stringify(text)} should be ${expected}`)
    }
  }
  expect(compared).toBeGreaterThan(ROUNDS * 8)
})

const KEYS = ['a', 'b', 'ab']

function randomValue(random, depth) {
  if (depth === 0 || random.chance(0.35))
    return random.pick([null, true, 0, 1, 2, 1.5, -1, '', 'a', 'ab', '😀', '1.2.3.4'])
  const member = () => randomValue(random, depth - 1)
  return random.chance(0.5)
    ? some(random, 3, member)
    : Object.fromEntries(some(random, 3, () => [random.pick(KEYS), member()]))
}

function randomSchema(random, depth, mayRefer = true) {
  if (depth < 0 || random.chance(0.1)) return random.chance(0.7)
  const part = () => randomSchema(random, depth - 1, mayRefer)
  const parts = () => [part(), ...some(random, 2, part)]
  const types = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object']
  const makers = Object.entries({
    type: () => (random.chance(0.5) ? random.pick(types) : [random.pick(types), random.pick(types)]),
    const: () => randomValue(random, 1),
    enum: () => some(random, 6, () => randomValue(random, 1)),
    'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf': () => random.pick([0.5, 1, 2]),
    'minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains': () => random.below(3),
    pattern: () => random.pick(['^a', 'b$']),
    format: () => random.pick(['ipv4', 'unknown']),
    uniqueItems: () => true,
    required: () => some(random, 2, () => random.pick(KEYS)),
    'dependentRequired dependencies': () => ({ [random.pick(KEYS)]: [random.pick(KEYS)] }),
    'properties properties patternProperties dependentSchemas': () => ({ [random.pick(KEYS)]: part(), b: part() }),
    'allOf anyOf oneOf prefixItems': parts,
    items: () => (random.chance(0.7) ? part() : parts()),
    'not if if then then else contains propertyNames additionalProperties additionalItems': part,
    'unevaluatedProperties unevaluatedItems': part,
    ...(mayRefer && { $ref: () => '#/$defs/shared' }),
  }).flatMap(([names, make]) => names.split(' ').map((name) => [name, make]))
  return Object.fromEntries(some(random, 6, () => random.pick(makers)).map(([name, make]) => [name, make()]))
}

it('accepts the same values as @cfworker/json-schema, for random schemas', () => {
  const verdicts = { true: 0, false: 0 }
  for (let seed = 0; seed < ROUNDS; seed++) {
    const random = seeded(seed)
    const isDraft4 = random.chance(0.1)
    const source = { ...randomSchema(random, 2), $defs: { shared: randomSchema(random, 1, false) } }
    if (isDraft4) source.$schema = 'http://json-schema.org/draft-04/schema#'
    const [schema, copy] = [compileSchema(source), structuredClone(source)]
    const lookup = dereference(copy)
    for (let round = 0; round < 10; round++) {
      const value = randomValue(random, 2)
      const { valid } = validate(value, copy, isDraft4 ? '4' : '2020-12', lookup)
      verdicts[valid]++
      if ((schema.problems(value).length === 0) !== valid)
        expect.fail(`${JSON.stringify(value)} is ${valid ? 'valid' : 'invalid'} for ${JSON.stringify(source)}`)
    }
  }
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(ROUNDS)
})

const messagesOf = (schema, value) =>
  compileSchema(schema)
    .problems(value)
    .map(({ message }) => message)

/** A schema that applies `leaf` to the value 2^40 times. */
const doubling = (leaf) => ({
  $ref: '#/$defs/0',
  $defs: Object.fromEntries(
    Array.from({ length: 41 }, (_, level) => {
      const next = { $ref: `#/$defs/${level + 1}` }
      return [level, level < 40 ? { allOf: [next, next] } : leaf]
    }),
  ),
})
const wide = Object.fromEntries(Array.from({ length: 5_000 }, (_, index) => [`k${index}`, index]))

describe('the work limit', () => {
  it.each([
    ['references', doubling({}), 1],
    ['lengths', doubling({ minLength: 1 }), 'a'.repeat(50_000)],
    ['formats', doubling({ format: 'uri-reference' }), 'a'.repeat(50_000)],
    ['keys', doubling({ minProperties: 1 }), wide],
    ['unique items', doubling({ uniqueItems: true }), Object.keys(wide)],
    ['enums', doubling({ enum: Object.values(wide) }), 4_999],
    ['backreferences', { pattern: '^(a+)+\\1$' }, `${'a'.repeat(60)}!`],
    ['lookaheads', { pattern: '(?=.*b)' }, 'a'.repeat(20_000)],
    ['counted repeats', { pattern: '(((a?){999}){999}){999}b' }, 'a'],
  ])('counts %s', (_, schema, value) =>
    expect(messagesOf(schema, value)).toEqual([expect.stringContaining('work limit')]),
  )

  it.each([
    [{ pattern: '^[A-Za-z0-9+/]*={0,2}$' }, 'a'.repeat(4_000_000)],
    [{ pattern: '^(.|\\n){1,200000}$' }, 'a'.repeat(200_000)],
    [{ pattern: '^(?=.*\\d)(?!.*\\s)(?i:A)+\\d$' }, `${'a'.repeat(100_000)}1`],
    [{ items: { type: 'integer', minimum: 0 } }, new Array(1_000_000).fill(0)],
  ])('leaves room for a large value under %j', (schema, value) => expect(messagesOf(schema, value)).toEqual([]))

  it('stops at 20 issues', () => expect(messagesOf({ additionalProperties: false }, wide)).toHaveLength(20))
})

it.each([
  ['^(a+)+$', false],
  ['^(?=.*\\d)(?=.*[a-z]).{8,}$', false],
  ['^((?!ab).)*$', false],
  ['(?=.*\\d)', true],
  ['^a*(?!.*b)', true],
  ['^(.)\\1$', true],
])('warns of %s: %s', (pattern, warns) => {
  const report = new Report()
  checkSchema({ anyOf: [{ propertyNames: { pattern } }], patternProperties: { [pattern]: {} } }, [], report)
  expect(report.errors).toEqual([])
  expect(report.warnings).toHaveLength(warns ? 2 : 0)
})
