import { expect, it } from 'vitest'
import { offerOf } from '../../src/agent/offer.ts'
import { Report } from '../../src/base/issue.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import { checkSchema } from '../../src/graph/schema-check.ts'
import { toolInputOf } from '../../src/graph/tool-input.ts'
import { refusalsOf } from '../support/tool-rules.ts'

const [string, number] = [{ type: 'string' }, { type: 'number' }]
const map = (properties, rest = {}) => ({ type: 'object', properties, required: Object.keys(properties), ...rest })
const fits = (schema, value) => compileSchema(schema).problems(value).length === 0
const pets = [map({ kind: { const: 'cat' }, lives: number }), map({ kind: { const: 'dog' }, breed: string })]
const [cat, dog] = [
  { kind: 'cat', lives: 9 },
  { kind: 'dog', breed: 'pug' },
]

// Each row has a schema, values that fit it, and one that even the schema that is shown must refuse.
it.each<[string, object, unknown[], unknown]>([
  ['alternatives', { oneOf: pets, unevaluatedProperties: false }, [cat, dog], { kind: 'eel' }],
  [
    'alternatives by reference',
    { anyOf: [{ $ref: '#/$defs/0' }, { $ref: '#/$defs/1' }], $defs: { ...pets } },
    [cat, dog],
    { lives: 'x' },
  ],
  ['parts', { allOf: [map({ a: string }), { allOf: [map({ b: number })] }] }, [{ a: '', b: 1 }], { a: '' }],
  ['a reference', { $ref: '#/definitions/it', definitions: { it: map({ a: string }) } }, [{ a: '' }], {}],
  ['an anchor', { $ref: '#it', $defs: { it: map({ a: string }, { $anchor: 'it' }) } }, [{ a: '' }], { a: 1 }],
  [
    'a reference into an alternative',
    { anyOf: [map({ a: string, b: { $ref: '#/anyOf/0/properties/a' } })], $defs: { input: number } },
    [{ a: '', b: '' }],
    { b: 1 },
  ],
  [
    'odd names',
    map({ 'a b': string, नाम: string, c: { $ref: '#/properties/नाम' } }, { additionalProperties: false }),
    [{ 'a b': '', नाम: '', c: '' }],
    { c: 1 },
  ],
  ['true and false', { properties: { a: true, b: false } }, [{ a: 1 }], { b: 1 }],
  ['a choice of scalars', { anyOf: [string, number] }, ['a', 1], true],
  ['a reference to a scalar', { $ref: '#/$defs/it', $defs: { it: string } }, ['a'], 1],
  ['a list of itself', { type: 'array', items: { anyOf: [number, { $ref: '#' }] } }, [[1, [2]]], [['a']]],
  [
    'an older draft',
    map(
      { n: { minimum: 0, exclusiveMinimum: true }, pair: { items: [string, { $ref: '#/properties/pair/items/0' }] } },
      { $schema: 'http://json-schema.org/draft-04/schema#' },
    ),
    [{ n: 1, pair: ['a', 'b'] }],
    { n: 0, pair: [] },
  ],
])('shows %s as a map of arguments', (_, source, good, bad) => {
  const before = structuredClone(source)
  const { input, isWrapped } = toolInputOf(source, undefined)
  const argumentsFor = (value) => (isWrapped ? { input: value } : value)
  const report = new Report()
  checkSchema(input, [], report)
  expect([refusalsOf({ name: 'tool', inputSchema: input }), report.errors, source]).toEqual([[], [], before])
  for (const value of good) expect([fits(source, value), fits(input, argumentsFor(value))]).toEqual([true, true])
  expect(fits(input, argumentsFor(bad))).toBe(false)
})

it('leaves a plain schema, and data that looks like a schema, as they are', () => {
  const input = map({ a: { default: { items: [1], $ref: '#' } }, next: { anyOf: [{ $ref: '#' }, { type: 'null' }] } })
  expect(toolInputOf(input, 'Does it.')).toEqual({ input, description: 'Does it.', isWrapped: false })
})

it('says in the description what the schema no longer does', () => {
  expect(toolInputOf(map({ 'a b': string }, { not: { required: ['c'] } }), 'Does it.').description).toBe(
    'Does it.\nThe arguments must also fit {"not":{"required":["c"]},"properties":{"a b":{"type":"string"}},"required":["a b"]}',
  )
})

it('comes to an end on references that loop, fan out or lead nowhere', () => {
  const twice = (_, at) => ({ anyOf: [{ $ref: `#/$defs/${at + 1}` }, { $ref: `#/$defs/${at + 1}` }] })
  const $defs = { ...Array.from({ length: 5_000 }, twice) }
  for (const $ref of ['#', '#/$defs/0', '#/nowhere', 'http://['])
    expect(toolInputOf({ $ref, $defs, properties: { a: string } }, '').input.properties).toEqual({ a: string })
})

it('wraps a list of types for a model', () => {
  expect(offerOf('tool', undefined, { type: ['object', 'string'] }).isWrapped).toBe(true)
})
