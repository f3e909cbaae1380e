import { expect, it } from 'vitest'
import { formatIssue, Report } from '../../src/base/issue.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import { checkSchema } from '../../src/graph/schema-check.ts'

const problemsOf = (schema, value) => compileSchema(schema).problems(value, ['input']).map(formatIssue)

it('fills in defaults at any depth, and changes nothing that it was given', () => {
  const schema = compileSchema({
    $defs: { size: { default: 5 } },
    allOf: [{ properties: { a: { default: 1 } } }],
    properties: {
      constructor: { default: 2 },
      given: { default: 3 },
      size: { $ref: '#/$defs/size' },
      options: { default: {}, properties: { deep: { default: true } } },
      list: { items: { properties: { b: { default: 4 } } } },
    },
  })
  const value = { given: null, list: [{}] }
  const filled = { a: 1, constructor: 2, given: null, size: 5, options: { deep: true }, list: [{ b: 4 }] }
  expect(schema.withDefaults(value)).toEqual(filled)
  expect(value).toEqual({ given: null, list: [{}] })
})

it('names each fault once, by its path', () => {
  const schema = {
    required: ['toString'],
    additionalProperties: false,
    properties: { 'a/b': { items: { type: 'string' } } },
  }
  expect(problemsOf(schema, { 'a/b': ['x', 1], extra: 1 })).toEqual([
    'input: does not have required property "toString".',
    expect.stringMatching(/^input\["a\/b"\]\[1\]: type "number" is invalid/),
    'input.extra: is not allowed here',
  ])
})

it('checks a long list for repeats', () => {
  const schema = { properties: { list: { uniqueItems: true } } }
  const list = Array.from({ length: 100_000 }, (_, id) => ({ id, a: 1 }))
  expect(problemsOf(schema, { list })).toEqual([])
  expect(problemsOf(schema, { list: [...list, { a: 1, id: 7 }] })).toEqual([
    'input.list[100000]: repeats item 7; items must be unique.',
  ])
})

it.each([
  [{ properties: { a: { uniqueItems: true }, b: { $ref: '#/properties/a' } } }, { b: [1, 1] }],
  [{ anyOf: [{ uniqueItems: true }] }, [1, 1]],
  [{ items: { uniqueItems: true } }, [[1, 1]]],
  [{ format: 'url' }, `http://${'a'.repeat(60)} `],
  [{ $ref: '#' }, 1],
])('%j refuses %j', (schema, value) => expect(problemsOf(schema, value)).not.toEqual([]))

it.each([
  [{ type: 'strng' }, 'errors', 'no JSON type'],
  [{ requird: ['a'] }, 'errors', 'Did you mean "required"?'],
  [{ properties: { a: { required: true } } }, 'errors', 'beside `properties`'],
  [{ pattern: '(' }, 'errors', 'regular expression'],
  [{ $ref: '#/$defs/b', $defs: { a: {} } }, 'errors', 'leads to no part'],
  [{ nullable: true, 'x-order': 1 }, 'warnings', 'unknown key "nullable"'],
  [{ min: 1 }, 'warnings', 'unknown key "min". Use one of'],
])('finds the slip in %j', (schema, kind, message) => {
  const report = new Report()
  checkSchema(schema, ['input'], report)
  expect(report).toMatchObject({ errors: [], warnings: [], [kind]: [{ message: expect.stringContaining(message) }] })
})
