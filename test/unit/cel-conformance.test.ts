import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { runCases } from './cel-cases.ts'

// Each difference that docs/expressions.md lists, how many cases it accounts for, and how to know them from
// "name | expression | what Rondo gave". A case belongs to the first that matches.
const DIFFERENCES = [
  ['No protocol buffers', 635, /TestAll|google\.protobuf|^(proto[23]|enums|wrappers|dynamic)|objectValue/],
  ['Absent functions', 105, /no function "(uint|math\.bit\w+)"|^(block_ext|macros2)\//],
  ['Absent syntax', 21, /Unexpected token: (QUESTION|DOT)$|Unexpected character: `$|^parse\/bytes_literals\/\w*raw_/],
  ['No NaN or infinity', 28, /(division by zero|not a finite number|doubleValue "-?Infinity")$/],
  ['`type()` takes only JSON values', 9, /type\(\) takes a JSON value$|no "(bytes|type|optional_type)" here/],
  [
    'One number type',
    11,
    /^conversions\/type\/(uint|n?eq_diff)|_no_overload|mod_not_support|^math_ext\/\w+\/dyn_error/,
  ],
  ['No 64-bit arithmetic', 28, /^(comparisons|conversions|integer_math|math_ext)\/.*(\d{17}|overflow|1e99)/],
  [
    'Names are checked on publishing',
    26,
    /unbound_is_runtime_error|receiver_function_names|^namespace\/|\| a\.b\.c \|/,
  ],
  ['Lists and maps hold only JSON', 11, /bytes are not JSON|not JSON: bytesValue|^string_ext\/format\/.*timestamp\(/],
  ['Keys are strings', 4, /map_key_float|map_value_repeat_key|exists_one\/map_one/],
  ['Halves round away from zero', 3, /^string_ext\/format\/.*\[(1\.2345|2\.5)\]/],
  ['Times have milliseconds', 6, /^timestamps\/\S*(toString_timestamp|_nanos_)/],
  [
    'Durations have no range',
    9,
    /^timestamps\/(duration_range|timestamp_range\/(sub_time_duration|from_string_under))/,
  ],
  ['`.?` forgives more', 2, /^optionals\/optionals\/map_(null_entry_no_such_key|present_key_invalid_field)/],
  ['Text follows JavaScript', 3, /^string_ext\/trim\/unicode_|^conversions\/string\/bytes_invalid/],
]

const cases = runCases()
const differing = Map.groupBy(
  cases.filter(({ mismatch }) => mismatch).map(({ name, expr, mismatch }) => `${name} | ${expr} | ${mismatch.got}`),
  (line) => DIFFERENCES.find(([, , sign]) => sign.test(line))?.[0],
)

it("gives the specification's result in every case that no documented difference explains", () => {
  expect(cases.length).toBeGreaterThan(2_000)
  expect(differing.get(undefined)).toBeUndefined()
})

it.each(DIFFERENCES)('%s: explains %i cases', (name, count) => expect(differing.get(name)).toHaveLength(count))

it('documents just those differences', () => {
  const docs = readFileSync(new URL('../../docs/expressions.md', import.meta.url), 'utf8')
  const listed = [...docs.matchAll(/^- \*\*(.+?)[.:]?\*\*/gm)].map(([, name]) => name)
  expect(listed.sort()).toEqual(DIFFERENCES.map(([name]) => name).sort())
})
