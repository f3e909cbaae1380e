import { expect, it } from 'vitest'
import { canonical } from '../../src/base/json.ts'
import { copyAsJson, parseJson, stringifyJson } from '../../src/base/json-text.ts'
import { sizeOf } from '../../src/base/size.ts'
import { decode, encode } from '../../src/conversation/storage/codec.ts'
import { diff, Patcher } from '../../src/conversation/storage/patch.ts'
import { reducers } from '../../src/graph/reducers.ts'
import { compileSchema } from '../../src/graph/schema.ts'
import { readSource } from '../../src/graph/source.ts'
import { compileBare, evaluate, plainSite } from '../../src/graph/template.ts'
import { jsonPieces, receiveLarge, sendLarge } from '../../src/platform/large-json.ts'
import { seeded } from './simulation.ts'

// Both round to the double 1234567890123456800.
const [A, B] = [1234567890123456789n, 1234567890123456790n]

const TEXTS = ['', '"', '\\', '\\"', '\\\\', `${A}`, `":${A},"`, '1e16', 'é😀', '\ud800', '\u0001', '__proto__', '7']
// Once Node 24's own `JSON.parse` has met a key of backslashes, it misreads other keys with escapes. workerd's does not.
const KEYS = TEXTS.filter((text) => !text.startsWith('\\'))
const DOUBLES = [0, -1, 0.1 + 0.2, 1e-7, 2 ** 53 - 1, 2 ** 53, 1e16, 2e16, -(2 ** 60), 1e21, 1.5e300, Number.MAX_VALUE]

/** JSON text as Rondo writes it, built without any of its code. */
function randomText(random, depth, hasIntegers = true) {
  const some = (make) => Array.from({ length: random.below(5) }, make)
  const inner = () => randomText(random, depth - 1, hasIntegers)
  const kind = random.below(depth > 0 ? 6 : 3)
  if (kind === 0) return JSON.stringify(random.pick([...TEXTS, null, true]))
  if (kind === 1 || (kind === 2 && !hasIntegers)) return JSON.stringify(random.pick(DOUBLES) / random.pick([1, 1, -3]))
  if (kind === 2) {
    const digits = Array.from({ length: random.pick([14, 15, 15, 16, 18, 20, 21, 40, 307]) }, () => random.below(10))
    return `${random.pick(['', '-'])}${1 + random.below(9)}${digits.join('')}`
  }
  if (kind === 3) return `[${some(inner)}]`
  const keys = Object.keys(Object.fromEntries(some(() => [random.pick(KEYS), 0])))
  return `{${keys.map((key) => `${JSON.stringify(key)}:${inner()}`)}}`
}

it('gives back the same text after parsing, storing and patching', () => {
  for (let seed = 1; seed <= 2_000; seed++) {
    const random = seeded(seed)
    const [text, earlier] = [randomText(random, 4), parseJson(randomText(random, 4))]
    const value = parseJson(text)
    const { entry } = decode(encode({ value, again: value, patch: diff(earlier, value) }).bytes)
    const patched = entry.patch ? new Patcher().apply(earlier, entry.patch) : earlier
    const copies = [value, entry.value, entry.again, patched, parseJson(stringifyJson(value, null, 2))]
    expect(
      copies.map((copy) => stringifyJson(copy)),
      `seed ${seed}`,
    ).toEqual(copies.map(() => text))
    expect(sizeOf(value), `seed ${seed}`).toBe(Buffer.byteLength(text))
  }
})

it('reads whatever `JSON.stringify` wrote as `JSON.parse` does', () => {
  for (let seed = 1; seed <= 2_000; seed++) {
    const text = randomText(seeded(seed), 4, false)
    expect(parseJson(text), `seed ${seed}`).toEqual(JSON.parse(text))
  }
})

it('gives back the same text for a value that travels in pieces', async () => {
  const random = seeded(1)
  const text = `{"list":[${Array.from({ length: 10_000 }, () => randomText(random, 2))}],"id":${A}}`
  const pieces = [...jsonPieces(await receiveLarge(sendLarge(parseJson(text))))]
  expect(pieces.length).toBeGreaterThan(4)
  expect(pieces.join('')).toBe(text)
})

it.each([
  ['[9007199254740991, 9007199254740992, 9007199254740993]', [2 ** 53 - 1, 2 ** 53, 9007199254740993n]],
  [`[${A}.0, ${A}e0, 0.${A}, 1E+16, -0]`, [Number(A), Number(A), Number(`0.${A}`), 1e16, -0]],
  [`{"a": ${A}, "2": ${B}, "a": -${B}}`, { a: -B, 2: B }],
  [` ${A} `, A],
  ['9'.repeat(310), Number.POSITIVE_INFINITY],
])('reads %s', (text, value) => expect(parseJson(text)).toEqual(value))

it("is not changed by a program's own `toJSON` for bigints, which that program's values still obey", () => {
  BigInt.prototype.toJSON = () => 'theirs'
  try {
    expect(stringifyJson({ id: A })).toBe(`{"id":${A}}`)
    expect(decode(encode([A]).bytes).entry).toEqual([A])
    expect(copyAsJson([A])).toEqual(['theirs'])
  } finally {
    delete BigInt.prototype.toJSON
  }
})

const site = plainSite(['input'], (_, message) => expect.fail(message))
const input = { a: A, b: B, rounded: Number(A), huge: 10n ** 30n }

it.each([
  [
    '[input.a == input.b, input.a != input.b, input.a == input.rounded, [input.a] == [input.a]]',
    [false, true, false, true],
  ],
  [`[input.a == ${A}, -input.a == -${A}, input.huge == 1e30, input.a == 1]`, [true, true, true, false]],
  ['[input.a in [input.b], input.a in [input.b, input.a], input.a in {input.a: 1}]', [false, true, true]],
  ['[input.a < input.b, input.b < input.rounded, input.a > 0.5, -input.a < 0]', [true, true, true, true]],
  ['[[input.b, input.a].min(), [input.a, input.b].max(), [input.b, input.a].sortBy(x, x)]', [A, B, [A, B]]],
  ['[input.a + 0, input.b - input.a, input.a / 2, [input.a].sum()]', [Number(A), 0, Number(A) / 2, Number(A)]],
  ['[type(input.a) == int, type(input.a) == double]', [true, true]],
  [`[string(input.a), toJson([input.a]), parseJson("[${A}]")]`, [`${A}`, `[${A}]`, [A]]],
  [`[int(input.a), int("${A}"), int(input.huge), double(input.a)]`, [A, A, 10n ** 30n, Number(A)]],
  [`{input.a: 1, input.b: 2}[${B}]`, 2],
  ['[1, 2].slice(0, input.a)', [1, 2]],
])('evaluates %s', (source, value) => expect(evaluate(compileBare(source, ['if'], site), { input })).toEqual(value))

it('reduces by every digit, except in a sum', () => {
  expect(reducers.union.reduce([A, 1e30], [[B, A, 10n ** 30n]])).toEqual([A, 1e30, B])
  expect([reducers.min.reduce(B, [A]), reducers.max.reduce(A, [B, 1])]).toEqual([A, B])
  expect(reducers.sum.reduce(0, [A])).toBe(Number(A))
  expect(canonical({ id: A })).toBe(`{"id":${A}}`)
})

it('reads them in YAML', () => {
  expect(readSource(`a: &a ${A}\nb: [*a, -${B}, +${B}]`).value.value).toEqual({ a: A, b: [A, -B, B] })
})

it('judges schemas by every digit', () => {
  const random = seeded(1)
  const near = (base) => parseJson(String(base + BigInt(random.below(30))))
  for (let round = 0; round < 500; round++) {
    const base = random.pick([A, -A, 2n ** 53n - 10n, -(2n ** 53n) - 10n, 10n ** 25n])
    const [value, limit] = [near(base), near(base)]
    const [left, right] = [BigInt(String(value)), BigInt(String(limit))]
    const fits = (schema, given = value) => compileSchema(schema).problems(given).length === 0
    const unique = { anyOf: [{ uniqueItems: true, items: { type: 'integer' } }] }
    expect(
      [
        [fits({ type: 'integer' }), fits({ type: 'number' }), fits({ type: ['string', 'object'] })],
        [fits({ maximum: limit }), fits({ exclusiveMinimum: limit }), fits({ const: limit })],
        [fits({ enum: [[limit]] }, [value]), fits(unique, [value, limit]), fits({ uniqueItems: true }, [value, limit])],
      ],
      `${value} against ${limit}`,
    ).toEqual([
      [true, true, false],
      [left <= right, left > right, left === right],
      [left === right, left !== right, left !== right],
    ])
  }
})
