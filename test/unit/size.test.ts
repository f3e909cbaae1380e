import { expect, it } from 'vitest'
import type { Json } from '../../src/base/json.ts'
import { LIMITS } from '../../src/base/limits.ts'
import { checkParsed, checkSize, sizeOf } from '../../src/base/size.ts'

const nested = (depth: number): Json =>
  depth === 0 ? 'text' : depth % 2 ? [nested(depth - 1)] : { a: nested(depth - 1) }

function refusalOf(check: () => unknown) {
  try {
    check()
    return undefined
  } catch (thrown) {
    return String(thrown)
  }
}

it('refuses a parsed value for the same reasons with and without measuring it', () => {
  const values = [
    nested(LIMITS.jsonDepth),
    nested(LIMITS.jsonDepth + 1),
    JSON.parse('{"a":[1e999]}'),
    [2n ** 60n, null],
  ]
  const refusals = values.map((value) => refusalOf(() => checkParsed(value)))
  expect(refusals).toEqual(values.map((value) => refusalOf(() => checkSize(value, 'it'))))
  expect(refusals.map(Boolean)).toEqual([false, true, true, false])
})

it.each(['plain', 'a\n"b"\u007f\u0000', 'é\n', '😀', '\ud83d'])('measures %j as its JSON in UTF-8', (text) => {
  expect(sizeOf(text)).toBe(Buffer.byteLength(JSON.stringify(text)))
})
