import { describe, expect, it } from 'vitest'
import { canonical } from '../../src/base/json.ts'
import { parseJson, stringifyJson } from '../../src/base/json-text.ts'
import { draftOf, membersOf } from '../../src/console/forms/draft.ts'
import { entryOf, jsonEntry, readEntry, typedIn } from '../../src/console/forms/entry.ts'
import { fieldOf } from '../../src/console/forms/field.ts'
import { inPlainWords } from '../../src/console/forms/sentences.ts'
import { compileSchema } from '../../src/graph/schema.ts'

const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const read = (schema, entry = entryOf(fieldOf(schema), undefined)) =>
  readEntry(fieldOf(schema), entry, compileSchema(schema))
const typing = (schema, draft) => read(object({ a: schema }), { isJson: false, draft: [draft] })

function generator(seed) {
  const random = () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
    return seed / 2 ** 32
  }
  const pick = (items) => items[Math.floor(random() * items.length)]
  const some = (items) => items.filter(() => random() < 0.6)
  const SCALARS = {
    string: ['', ' a ', 'x\ny', '5'],
    number: [0, -1.5, 1e21],
    integer: [3, 1234567890123456789n],
    boolean: [true, false],
    null: [null],
  }

  function valueFor(schema) {
    if (schema.enum) return pick(schema.enum)
    const type = pick([schema.type ?? Object.keys(SCALARS)].flat())
    if (type === 'array') return some([1, 2]).map(() => valueFor(schema.items))
    if (type !== 'object') return pick(SCALARS[type])
    const keys = new Set([...schema.required, ...some(Object.keys(schema.properties))])
    const extra = random() < 0.1 && { unlisted: 1 }
    return { ...Object.fromEntries([...keys].map((key) => [key, valueFor(schema.properties[key])])), ...extra }
  }

  function schemaOf(
    depth,
    type = pick([
      'string',
      'number',
      'integer',
      'boolean',
      'enum',
      'any',
      ...(depth ? ['object', 'object', 'array'] : []),
    ]),
  ) {
    const keys = some(['a', 'b', 'c d'])
    const schema =
      type === 'enum'
        ? { enum: ['1', ...some([1, '', null, true, 'Yes', { a: 1 }])] }
        : type === 'any'
          ? {}
          : { type: pick([type, type, [type, 'null'], [type, pick(['null', 'string'])]]) }
    if (type === 'array') schema.items = schemaOf(depth - 1)
    if (type === 'object')
      Object.assign(schema, {
        required: some(keys),
        properties: Object.fromEntries(keys.map((key) => [key, schemaOf(depth - 1)])),
      })
    return random() < 0.35 ? { ...schema, default: valueFor(schema) } : schema
  }

  /** Leaves, empties or changes each control, as a person might. */
  function edited(field, draft) {
    if (field.folds && random() < 0.3) return draft === '' ? draftOf(field, field.kind === 'list' ? [] : {}) : ''
    if (Array.isArray(draft)) return membersOf(field, draft).map(([, member], index) => edited(member, draft[index]))
    if (field.kind === 'map' || field.kind === 'list') return draft
    if (field.kind === 'flag') return pick(['true', 'false'])
    if (field.kind === 'choice') return pick([draft, '', stringifyJson(pick(field.options))])
    return pick([draft, draft, draft || '7', draft || '7', ''])
  }

  return { schemaOf, valueFor, edited }
}

/** Checks a value against the controls as a person reads them. */
function expectShown(field, draft, value) {
  if (Array.isArray(draft)) {
    if (field.kind === 'list') expect(value ?? []).toHaveLength(draft.length)
    for (const [index, [key, member]] of membersOf(field, draft).entries())
      expectShown(member, draft[index], value?.[key])
  } else if (draft === '') expect([undefined, null, '']).toContain(value)
  else expect(canonical(value)).toBe(canonical(field.kind === 'text' ? draft : parseJson(draft)))
}

describe('over random schemas', () => {
  const seeds = Array.from({ length: 1500 }, (_, index) => index * 7919 + 1)

  it("sends what its controls show, which the server's defaults leave as it is", () => {
    let sent = 0
    for (const seed of seeds) {
      const { schemaOf, edited } = generator(seed)
      const schema = schemaOf(3, 'object')
      const field = fieldOf(schema)
      for (const draft of [draftOf(field), edited(field, draftOf(field))]) {
        const { value, added, issues } = read(schema, { isJson: false, draft })
        if (issues.length > 0) continue
        sent++
        expect(compileSchema(schema).withDefaults(value), `seed ${seed}`).toEqual(value)
        if (added.length === 0) expectShown(field, draft, value)
        // Only JSON can leave out a member that has a default.
        else expect(stringifyJson(field), `seed ${seed}`).toContain('"json"')
      }
    }
    expect(sent).toBeGreaterThan(1000)
  })

  it('loses no part of a value that it starts with, in either view', () => {
    for (const seed of seeds) {
      const { schemaOf, valueFor } = generator(seed)
      const schema = schemaOf(3)
      const whole = compileSchema(schema).withDefaults(valueFor(schema))
      const entry = entryOf(fieldOf(schema), whole)
      for (const shown of [entry, jsonEntry(typedIn(fieldOf(schema), entry))])
        expect(read(schema, shown), `seed ${seed}`).toEqual({ value: whole, added: [], issues: [] })
    }
  })
})

it.each([
  [{ type: 'string', default: 'x' }, '', { a: '' }],
  [{ type: ['number', 'null'], default: 5 }, '', { a: null }],
  [{ type: 'array', items: { type: 'string' }, default: ['x'] }, [], { a: [] }],
  [{ type: 'integer' }, ' 1234567890123456789 ', { a: 1234567890123456789n }],
  [{ type: 'number' }, '0012.50', { a: 12.5 }],
  [{ type: 'string', format: 'date' }, '2030-01-31', { a: '2030-01-31' }],
])('reads a field of %o that holds %o', (schema, draft, value) => {
  expect(typing(schema, draft)).toEqual({ value, added: [], issues: [] })
})

it('keeps an optional group off the screen while its defaults would not be sent', () => {
  const schema = object({ gift: object({ wrap: { type: 'boolean', default: true } }) })
  expect([draftOf(fieldOf(schema)), read(schema).value]).toEqual([[''], {}])
})

it('names the defaults that JSON leaves out', () => {
  expect(read(object({ a: { default: 2 } }), jsonEntry({}))).toEqual({
    value: { a: 2 },
    added: [[['a'], 2]],
    issues: [],
  })
})

it.each([
  [{ type: 'number', default: 5 }, '', 'Fill this in.'],
  [{ enum: ['s', 'm'], default: 'm' }, '', 'Choose one of s, m.'],
  [{ type: 'number' }, '0x10', 'Enter a number, such as 1250 or 12.5.'],
  [{ type: 'number' }, '9007199254740993.5', '9007199254740993.5 cannot be kept exactly. Use fewer digits.'],
  [{}, '["1e999", 1e999]', '1e999 cannot be kept exactly. Use fewer digits.'],
  [{ type: 'integer' }, '1.5', 'Enter a whole number.'],
  [{ type: 'number', minimum: 5 }, '4', 'Enter at least 5.'],
  [{ type: 'number', exclusiveMinimum: 0 }, '0', 'Enter more than 0.'],
  [{ type: 'number', exclusiveMaximum: 1 }, '1', 'Enter less than 1.'],
  [{ type: 'number', multipleOf: 0.5 }, '0.2', 'Enter a multiple of 0.5.'],
  [{ type: 'string', minLength: 2 }, 'a', 'Enter at least 2 characters.'],
  [{ type: 'string', format: 'date' }, '31/1/30', 'Enter a date, such as 2030-01-31.'],
  [{ type: 'array', items: { type: 'string' }, maxItems: 1 }, ['a', 'b'], 'Give at most 1 item.'],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, '5', 'Enter text. Or: Enter null.'],
])('says of a field of %o that holds %o: %s', (schema, draft, message) => {
  expect(typing(schema, draft).issues).toEqual([{ path: 'a', message }])
})

it("puts the validator's other messages in plain words, at the member that they are about", () => {
  const schema = object(
    { size: { enum: ['s', 'm'] }, to: object({}, { required: ['post code'] }) },
    { required: ['name'], additionalProperties: false },
  )
  expect(inPlainWords(compileSchema(schema).problems({ size: 'xl', to: {}, extra: 1 }))).toEqual([
    { path: 'name', message: 'Fill this in.' },
    { path: 'size', message: 'Choose one of s, m.' },
    { path: 'to["post code"]', message: 'Fill this in.' },
    { path: 'extra', message: 'Remove this. It is not allowed here.' },
  ])
})
