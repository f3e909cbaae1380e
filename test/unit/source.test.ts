import { expect, it } from 'vitest'
import { readSource } from '../../src/graph/source.ts'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

it.each([
  ['if: ! output.ok', 'quote this value'],
  ['if: !output.ok', 'quote this value'],
  ['b: !!str x', 'quote this value'],
  ['b: PR #${ input.n }', 'quote this value'],
  ['b: ${ x ? y : z }', 'quote this value'],
  ['b: { c: ${ input.x } }\nd: 1\ne: 2', 'quote this value'],
  ['b: {{ x }}', 'An expression is written'],
  ['b: *bold*', 'no such anchor'],
  [`b: ${'9'.repeat(400)}`, 'JSON cannot hold'],
  ['b: .inf', 'JSON cannot hold'],
  ['a: 2', 'given twice'],
  ['<<: { b: 1 }', 'no merge keys'],
  ['---\nb: 1', 'second document'],
  ['```', 'code fence'],
  ['// note', 'start it with #'],
  ['b: "x" // note', 'start it with #'],
  ['b:\u00a0c', 'special space'],
])('refuses %j on its line', (text, message) => {
  expect(readSource(`a: 1\n${text}\n`).errors).toMatchObject([{ line: 2, message: expect.stringContaining(message) }])
})

it.each([
  ['\uFEFFa: 1\r\nb: |\r\n  x\r\n  y\r\n', { a: 1, b: 'x\ny\n' }],
  ['{\n\t"a": "\\u00e9\\/"\n}', { a: 'é/' }],
  ['// top\r\n{ "a": 1, // one\r\n // "x": 2,\r\n "b": [1, /* two */ 2,], } // end', { a: 1, b: [1, 2] }],
  ['{ "a": "http://x/* y */" /* z */ }', { a: 'http://x/* y */' }],
  ['{ "a": http://x,\n "b": 1 }', { a: 'http://x', b: 1 }],
  ['a: [no, on, 2001-01-01]', { a: ['no', 'on', '2001-01-01'] }],
  ['a: "PR #${ n }" # and ${ this }', { a: 'PR #${ n }' }],
  ['a: |\n  #${ n }\n  ! [[', { a: '#${ n }\n! [[\n' }],
  ['a: &x [1]\nb: *x', { a: [1], b: [1] }],
  ['__proto__: 1', JSON.parse('{"__proto__":1}')],
])('reads %j', (text, value) => {
  expect(JSON.stringify(readSource(text).value.value)).toBe(JSON.stringify(value))
})

it('keeps positions after a JSON comment', () => {
  const { locate } = readSource('/* one\n two */ { /* three */ "a": 1 }').value
  expect(locate(['a'])).toEqual({ line: 2, column: 23 })
})

it.each([
  ['is empty', '# nothing\n'],
  ['UTF-8', 'a\0:\0 \0'],
  ['depth limit of 64', '['.repeat(100_000)],
  ['depth limit of 64', `${'- '.repeat(65)}x`],
  ['depth limit of 64', `${'- '.repeat(20_000)}x`],
  ['depth limit of 64', 'a: &a [*a]'],
  ['4 MiB', `a0: &a0 [x]\n${times(30, (n) => `a${n + 1}: &a${n + 1} [${times(9, () => `*a${n}`)}]`).join('\n')}`],
  ['10,000 anchors and aliases', `a: &a 1\nb: [${times(30_000, () => '*a')}]`],
  ['500,000 tokens', `[${'1,'.repeat(300_000)}]`],
])('says "%s"', (message, text) => {
  expect(readSource(text).errors[0].message).toContain(message)
})
