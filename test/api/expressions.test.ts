import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import {
  answer,
  ask,
  call,
  define,
  edges,
  ended,
  fresh,
  map,
  paths,
  pay,
  rondo,
  run,
  service,
  useWorkbench,
  value,
} from './workbench.ts'

useWorkbench()

const compute = (source) => run({ a: value(`\${ ${source} }`) })

async function expectValues(rows) {
  const { error, output } = await run({ a: value(rows.map(([source]) => `\${ ${source} }`)) })
  expect(error).toBeNull()
  expect(rows.map(([source], index) => [source, output.a[index]])).toEqual(rows)
}

describe('functions', () => {
  it('give what the manual shows', async () => {
    const docs = readFileSync(new URL('../../docs/expressions.md', import.meta.url), 'utf8')
    const table = docs.slice(docs.indexOf('| Example | Gives |'))
    const rows = [...table.matchAll(/^\| `(.+?)` \| `(.+?)` \|/gm)].map(([, source, json]) => [
      source,
      JSON.parse(json),
    ])
    expect(rows.length).toBeGreaterThan(15)
    await expectValues(rows)
  })

  it('keep the sign and fraction of a duration', () =>
    expectValues([
      ["duration('-1.5s')", '-1.5s'],
      ["duration('-0.5s')", '-0.5s'],
      ["duration('1s') - duration('2.25s')", '-1.25s'],
      ["duration('-1.5s') + duration('-1.75s')", '-3.25s'],
      ["duration('1s') - duration('2.25s') == duration('-1250ms')", true],
      ["duration('100000h1ns') > duration('100000h')", true],
      ["[duration('-90m').getHours(), duration('-1.5s').getMilliseconds()]", [-1, -1500]],
      ["timestamp('2030-01-01T00:00:00Z') - timestamp('2030-01-01T00:00:00.5Z')", '-0.5s'],
      ["timestamp('2030-01-01T00:00:00.001Z') - timestamp('1930-01-01T00:00:00Z')", '3155760000.001s'],
      ["timestamp('2030-01-01T00:00:00Z') + duration('-1.5s')", '2029-12-31T23:59:58.500Z'],
      ["['Asia/Kolkata', '-03:30', 'UTC'].map(z, timestamp('2030-07-01T00:00:00Z').getHours(z))", [5, 20, 0]],
      ["timestamp('2030-07-01T00:00:00Z').getDayOfYear('America/New_York')", 180],
    ]))

  it('change case in ASCII or in Unicode', () =>
    expectValues([
      ["['ÉA'.lowerAscii(), 'éßa'.upperAscii(), 'ÉA'.lower(), 'éßa'.upper()]", ['Éa', 'éßA', 'éa', 'ÉSSA']],
      ["string(b'₹é\\x41')", '₹éA'],
    ]))

  it('round money as people do', () =>
    expectValues([
      ['[1.005, 2.675, -1.005, -2.675, 1.1 * 1.15, -0.001].map(x, round(x, 2))', [1.01, 2.68, -1.01, -2.68, 1.27, 0]],
      ['[round(2.5), math.round(-2.5), round(1250, -2), (1.25).round(1), round(1e-7, 2)]', [3, -3, 1300, 1.3, 0]],
      [
        '[floor(4.35, 2), ceil(0.1 + 0.2, 1), floor(-1.001, 2), ceil(-0.5), math.abs(-1.5)]',
        [4.35, 0.3, -1.01, 0, 1.5],
      ],
      [
        '[round(1234567890123.455, 2), round(4503599627370497), round(1e300, 2)]',
        [1234567890123.46, 4503599627370497, 1e300],
      ],
      [
        "[format(2.675, 2), (-0.001).format(2), format('%.2f%%', 5), '%05d'.format([-42])]",
        ['2.68', '0.00', '5.00%', '-0042'],
      ],
    ]))

  it('keep the digits of a large integer', () =>
    expectValues([
      [
        'toJson(sort(distinct([1234567890123456789, 1234567890123456788, 1234567890123456789])))',
        '[1234567890123456788,1234567890123456789]',
      ],
      [
        "cel.bind(n, -1234567890123456789, '%d %s %.1f %s'.format([abs(n), round(n, 2), floor(n), round(n, -1)]))",
        '1234567890123456789 -1234567890123456789 -1234567890123456789.0 -1234567890123456790',
      ],
    ]))

  it('tidy lists, maps and text', () =>
    expectValues([
      ["[{'a': 1, 'b': 2}, {'b': 2.0, 'a': 1}, '1', 1].distinct()", [{ a: 1, b: 2 }, '1', 1]],
      ["['b', 'a', 'c'].sort().reverse() + ['é😀'.reverse()]", ['c', 'b', 'a', '😀é']],
      ["toJson({'a': 1}.merge({'__proto__': 2}, {'a': 3}))", '{"a":3,"__proto__":2}'],
      ["[regex.extract('ab', 'c').orValue('none'), 'ab'.extract('c'), 'ab'.extract('(c)?a')]", ['none', null, null]],
      ["[regex.replace('a1b22', '[0-9]*', '-'), regex.replace('aaa', 'a', r'$0\\0', 2)]", ['-a-b-', '$0a$0aa']],
      ["size(regex.extractAll(range(10000).map(n, string(n)).join(' '), '[0-9]+'))", 10_000],
      ["[string(base64.decode('w6k=')), 'é'.base64(), url.decode(url.encode('é/?'))]", ['é', 'w6k=', 'é/?']],
    ]))

  it('leave the meaning of older expressions alone', () =>
    expectValues([
      ["'a.b'.replace('.', '$&')", 'a$&b'],
      ["['a.b'].map(regex, regex.replace('.', '-'))", ['a-b']],
      ["cel.bind(math, {'round': 1}, math.round + math.keys().size())", 2],
    ]))

  it.each([
    ["sort([1, 'a'])", 'cannot compare'],
    ["'%d and %d'.format([1])", 'no value for "%d"'],
    ["'%d'.format([1.5])", 'a whole number'],
    ["extract('a', '(a)(b)')", 'only one group'],
    ["extract('a', '(?=a)')", 'unsupported'],
    ["replaceRegex('a', 'a', r'\\1')", "a group's number"],
    ["base64Decode('a*')", 'is not base64'],
    ["urlDecode('%zz')", 'is not URL-encoded'],
    ["duration('1d')", 'is no duration'],
    ['round(1, 1000)', 'decimal places'],
  ])('refuse %s', async (source, message) => {
    expect((await compute(source)).error).toMatchObject({
      code: 'expression_error',
      message: expect.stringContaining(message),
    })
  })

  const long = "range(20000).map(n, 'a').join()"
  const shared = (use) => `cel.bind(a, [1], ${'cel.bind(a, [a, a], '.repeat(40)}${use}${')'.repeat(41)}`
  it.each([
    `regex.extractAll(${long}, 'a*b|a')`,
    `cel.bind(s, ${long}, s.replaceRegex('a', s))`,
    `cel.bind(s, ${long}, range(1e4).map(n, s.urlEncode()))`,
    shared('distinct([a, a])'),
    shared("'%s'.format([a])"),
    shared('a.flatten(50)'),
    'cel.bind(l, range(1e5), l.map(n, l.sort()))',
  ])('stop at the work limit: %s', async (source) => {
    expect((await compute(source)).error).toMatchObject({
      code: 'limit_exceeded',
      details: { limit: 'expression_work' },
    })
  })
})

describe('a reducer expression', () => {
  // About a third of the work limit for each update.
  const state = { total: { reducer: 'current + update + 0 * size(range(400000))', default: 0 } }
  const add = value(1, { set: { total: 1 } })

  it('has one work limit for the updates of a join, and the run is compensated', async () => {
    const nodes = { pay: pay('charge', { compensate: call('refund') }), m: map('${ range(5) }', add) }
    const { error } = await ended(await run(nodes, { state }))
    expect(error).toMatchObject({ code: 'limit_exceeded', details: { limit: 'expression_work' } })
    expect(error.message).toMatch(/^state\.total: .*5 updates\. Use a built-in reducer/)
    expect(paths()).toEqual(['charge', 'refund'])
  })

  it('does not fail after a restart for updates that it took one at a time', async () => {
    const nodes = {
      a: add,
      b: add,
      c: add,
      d: add,
      e: add,
      wait: ask('Go on?'),
      other: value(0),
      last: value('${ state.total }'),
    }
    const waiting = await run(nodes, {
      state,
      edges: edges('start > a,other', 'a > b > c > d > e > wait', 'wait,other > last'),
    })
    await rondo.restart()
    expect(await answer(waiting, true)).toMatchObject({ status: 'completed', output: { last: 5 } })
  })
})

describe('a schema', () => {
  async function refusal(input, given) {
    const { status, body } = await rondo.post('/v1/runs', {
      workflow: await define({ a: value(1) }, { input }),
      input: given,
    })
    expect(status).toBe(422)
    return JSON.stringify(body)
  }
  const nearMiss = `${'a'.repeat(5_000)}!`

  it('matches nested repeats without backtracking', async () => {
    const pattern = '^(a+)+$'
    expect(await refusal({ properties: { s: { pattern } } }, { s: nearMiss })).toContain('does not match pattern')
    expect(await refusal({ propertyNames: { pattern } }, { [nearMiss]: 1 })).toContain('Property name')
    const closed = { patternProperties: { [pattern]: true }, additionalProperties: false }
    expect(await refusal(closed, { [nearMiss]: 1 })).toContain('is not allowed here')
  })

  it('is published with a warning if its pattern cannot be linear, and is then bounded', async () => {
    const input = { properties: { s: { pattern: '^(a+)+\\1$' } } }
    const name = fresh('flow')
    const { warnings } = await rondo.publish('workflows', {
      name,
      input,
      nodes: { a: value(1) },
      edges: edges('start > a'),
    })
    expect(warnings).toMatchObject([{ path: 'input.properties.s.pattern', message: expect.stringContaining('linear') }])
    expect((await rondo.run(name, { s: 'aaaa' })).status).toBe('completed')
    expect(await refusal(input, { s: nearMiss })).toContain('work limit')
  })

  it('is bounded when its alternatives recur', async () => {
    const twice = { items: { $ref: '#' }, type: 'array' }
    expect(await refusal({ anyOf: [twice, twice] }, JSON.parse(`${'['.repeat(50)}1${']'.repeat(50)}`))).toContain(
      'work limit',
    )
  })

  const selfish = (keys, preset) => ({
    properties: Object.fromEntries([...keys].map((key) => [key, { $ref: '#', default: preset }])),
  })

  it.each([
    ['without end', selfish('a', { a: {} })],
    ['in many branches', selfish('abcdefghijkl', {})],
  ])('is bounded when its defaults recur %s', async (_, input) => {
    expect(await refusal(input, {})).toContain('refers to itself')
    const protocol = fresh('p')
    await rondo.publish('protocols', { name: protocol, input, http: { url: `${service.url}/never` } })
    const { error } = await run({ a: { type: 'compute', protocol, with: {} } })
    expect(error).toMatchObject({ code: 'limit_exceeded', message: expect.stringContaining('refers to itself') })
  })
})
