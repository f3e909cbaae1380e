import { describe, expect, it } from 'vitest'
import { compileBare, compileTemplate, evaluate, plainSite } from '../../src/graph/template.ts'

const input = {
  ...JSON.parse('{"constructor": 1, "__proto__": 2}'),
  n: 3,
  mixed: [1, 'a', null, { b: 2.5 }],
  text: '${ input.n }',
  big: 'a'.repeat(2_000_000),
}
const site = plainSite(['input'], (_, message) => expect.fail(message))
const run = (source) => evaluate(compileBare(source, ['if'], site), { input })

function failureOf(source) {
  const template = compileBare(source, ['if'], site)
  try {
    evaluate(template, { input })
  } catch (thrown) {
    return thrown.error
  }
}

it.each([
  ['[input.n + 1, input.n % 2, size(input.mixed) / 8, 1 + 0.5, 0 * -1]', [4, 1, 0.5, 1.5, 0]],
  ['input.n > 5 ? "a" : null', null],
  ['${ input.n == 3.0 && 1 in [1.0] && {"a": [1]} == {"a": [1]} }', true],
  ['input.mixed.filter(x, type(x) == string) + [input.mixed[3].b]', ['a', 2.5]],
  ['[input.constructor, input.__proto__, has(input.toString), "valueOf" in input]', [1, 2, false, false]],
  ['toJson({"__proto__": 1, "constructor": 2}.keys())', '["__proto__","constructor"]'],
  ['input.?x.?ok.orValue(false)', false],
  ['[input.mixed[?9].or(input.?n).value(), input.?x.hasValue(), input.?x]', [3, false, null]],
  ['[input.?n.optMap(n, n * 2), input.?x.optMap(n, n * 2), input.?mixed.optFlatMap(l, l[?1])]', [6, null, 'a']],
  ['[input.x || true, input.x && false, [0, 1].exists(n, 1 / n == 1)]', [true, false, true]],
  ['[[1, 2].all(n, n > 0), [1, 2].exists_one(n, n > 0), [1, 2].map(n, n > 1, n * 2)]', [true, false, [4]]],
  ['cel.bind(a, [1, 2], a.map(x, a.map(y, x * y))).flatten()', [1, 2, 2, 4]],
  ['[{"k": 2}, {"k": 1}].sortBy(x, x.k)', [{ k: 1 }, { k: 2 }]],
  ['[range(4).sum(), [2, 1].min(), ["a", "b"].max(), range(5).slice(1, 3)]', [6, 1, 'b', [1, 2]]],
  ['parseJson(toJson(input.mixed))', input.mixed],
  ['[int("3"), int(-3.7), double("1.5"), string(1.5), bool("true")]', [3, -3, 1.5, '1.5', true]],
  ['[size("é😀"), " a ".trim().upperAscii(), "abc".substring(1), "abc".indexOf("c")]', [2, 'A', 'bc', 2]],
  ['["a,b,c".split(",", 2), "é😀".split(""), "a.b.".replace(".", "$&")]', [['a', 'b,c'], ['é', '😀'], 'a$&b$&']],
  ['["ab".matches("^a"), "AB".matches("(?i)b$"), input.big.matches("(a*)*b")]', [true, true, false]],
  ['range(10000).filter(n, string(n).matches("^1+$") || string(n).matches("^2+$")).size()', 8],
  ['timestamp("2030-01-01T00:00:00.000Z") + duration("1h30m")', '2030-01-01T01:30:00.000Z'],
  ['timestamp("2030-01-01T02:00:00+01:00") - timestamp("2030-01-01T00:00:00Z")', '3600s'],
  ['[timestamp(0).getHours("Asia/Tokyo"), int(timestamp(90)), timestamp(1) > timestamp(0)]', [9, 90, true]],
  ['[bytes("a").base64(), b"[1]".json()]', ['YQ==', [1]]],
])('%s', (source, value) => expect(run(source)).toEqual(value))

it.each([
  ['input.mixd', 'Did you mean "mixed"?'],
  ['input.mixed[-1]', 'no index -1'],
  ['"a" + 1', 'cannot apply + to a string and a number'],
  ['input.?n + 1', '.orValue(default)'],
  ['1 / 0', 'division by zero'],
  ['1e308 * 10', 'not a finite number'],
  ['[].min()', 'empty list'],
  ['int(input.big)', 'too long'],
  ['b"[1e999]".json()', 'cannot be stored'],
  ['timestamp("2030-02-30T00:00:00Z")', 'is no time'],
  ['timestamp(0) + duration("99999999999999h")', 'outside the years'],
  ['"a".matches("(")', 'missing closing )'],
])('%s is an expression_error', (source, message) => {
  expect(failureOf(source)).toMatchObject({ code: 'expression_error', message: expect.stringContaining(message) })
})

const doubling = (start) => `cel.bind(a, ${start}, ${'cel.bind(a, a + a, '.repeat(40)}size(a)${')'.repeat(41)}`

it.each([
  'range(200).map(a, range(200).map(b, range(200).map(c, 1)))',
  'range(1e9) == [] || true',
  'range(1e5).all(n, input.x || true)',
  doubling('"ab"'),
  doubling('[1]'),
  doubling('b"ab"'),
  `cel.bind(a, [1], ${'cel.bind(a, [a, a], '.repeat(40)}toJson(a)${')'.repeat(41)}`,
  'range(100).map(n, input.big).join()',
  'toJson(range(100).map(n, input.big))',
  'range(100).map(n, input.big.upperAscii())',
  'range(100).map(n, input.big.split("a"))',
  'input.big.replace("a", input.big)',
  'input.big.lastIndexOf(input.big.substring(0, 20000) + "b")',
  'input.big.matches("(a{30}){30}b")',
  'range(1e5).all(n, !"".matches("(?i)[Ā-𞤀]" + string(n)))',
  'range(1e5).map(n, timestamp(n).getHours("Europe/Paris"))',
])('stops %s', (source) => expect(failureOf(source)?.code).toBe('limit_exceeded'))

describe('templates', () => {
  it.each([
    ['${ input.n }', 3],
    ['${ input.n }\n', 3],
    [' ${ input.n }', ' 3'],
    ['${ "a" }${ [1, null] } ${ null }', 'a[1,null] null'],
    ['$${ input.n } and $ ${ input.n }', '${ input.n } and $ 3'],
    ['${ {"a": "}"}.a }!', '}!'],
    ['<${ input.text }>', '<${ input.n }>'],
    [{ '${ key }': ['${ input.n }'] }, { '${ key }': [3] }],
  ])('%j', (written, value) => expect(evaluate(compileTemplate(written, [], site), { input })).toEqual(value))
})
