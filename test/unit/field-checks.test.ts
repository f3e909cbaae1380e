import { describe, expect, it } from 'vitest'
import { checkDefinition, collectDefinitions, knownIn } from '../../src/catalog/definition-set.ts'
import { compile, compileToRun } from '../../src/graph/compile.ts'

const [text, number] = [{ type: 'string' }, { type: 'number' }]
const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const list = (items) => ({ type: 'array', items })
const order = object({ amount: number, lines: list(object({ sku: text })), user: object({ name: text }) })

const flow = (nodes, more = {}) => ({
  name: 'flow',
  input: order,
  nodes,
  edges: ['start', ...Object.keys(nodes)].slice(0, -1).map((from, index) => ({ from, to: Object.keys(nodes)[index] })),
  ...more,
})
const value = (value, more = {}) => ({ type: 'transform', value, ...more })
const charge = (more = {}) => ({ type: 'compute', protocol: 'charge', with: { amount: 1 }, ...more })

const known = knownIn(
  collectDefinitions({
    protocols: [
      {
        name: 'charge',
        code: 'charge',
        idempotent: true,
        read_only: true,
        input: object(
          {
            amount: number,
            unit: { enum: ['EUR', 'USD'], default: 'EUR' },
            lines: list(object({ sku: text }, { required: ['sku'] })),
          },
          { required: ['amount', 'unit'] },
        ),
        output: object({ receipt: text }),
      },
      { name: 'other', code: 'other', input: object({ amount: number, bank: text }), output: object({ slip: text }) },
      { name: 'strict', code: 'strict', input: object({ bank: text }, { additionalProperties: false }) },
      { name: 'vague', code: 'vague' },
      { name: 'torn', code: 'torn', input: { $ref: '#/$defs/a', $defs: { a: { $id: 'x' }, b: { $id: 'x' } } } },
    ],
    workflows: [
      flow(
        { pay: charge() },
        { name: 'child', input: { ...order, required: ['amount'] }, output: { paid: '${ outputs.pay }' } },
      ),
      flow({ a: value(1) }, { name: 'stateful', state: { total: {} } }),
    ],
    roles: [{ name: 'writer', instructions: 'Write.' }],
  }),
)

function warningsOf(definition, kind = 'workflows') {
  const result = checkDefinition(kind, definition, known)
  expect(result.errors ?? []).toEqual([])
  return result.warnings
}
const messagesOf = (definition, kind?) => warningsOf(definition, kind).map(({ message }) => message)
const fieldsOf = (definition, kind?) =>
  messagesOf(definition, kind).map((message) => /has no field "(.*?)"/.exec(message)?.[1] ?? message)
const reading = (expression, input = order) => flow({ a: value(`\${ ${expression} }`) }, { input })

describe('a misspelt field', () => {
  const source = `name: pay
input: { type: object, properties: { amount: { type: number }, amounts: {} } }
nodes:
  ask:
    type: human
    prompt: |
      Is \${ input.amounts } right?
      Or \${ input.amout }?
edges: [{ from: start, to: ask }]
`
  const message = '`input` has no field "amout". Did you mean "amount"?'

  it.each([source, source.replaceAll('\n', '\r\n'), `\uFEFF${source}`])('is a warning at its place', (written) => {
    expect(compile(written)).toMatchObject({
      ok: true,
      warnings: [{ path: 'nodes.ask.prompt', line: 8, column: 19, message }],
    })
  })

  it('points to size() for the length of a list or of text', () => {
    for (const expression of ['input.lines.length', 'input.user.name.size'])
      expect(messagesOf(reading(expression))).toEqual([expect.stringContaining('use size()')])
  })

  it('is not looked for in what is only to be run', () => {
    expect(compileToRun(source)).toMatchObject({ ok: true, warnings: [] })
  })
})

describe('an expression', () => {
  it.each([
    ['input.bad', ['bad']],
    ["input['bad']", ['bad']],
    ['input.bad.worse', ['bad']],
    ['input.user.bad + input.user.name', ['bad']],
    ['input.amount.bad', ['bad']],
    ['input.lines.sku', ['sku']],
    ['input.lines[input.bad].worse', ['bad', 'worse']],
    ['input.lines.map(l, l.bad)', ['bad']],
    ['input.lines.map(l, l.bad == 1, l.worse)', ['bad', 'worse']],
    ["input.lines.map(l, {'id': l.sku})[0].sku", ['sku']],
    ['input.lines.filter(l, true).sortBy(l, l.sku).reverse().slice(0, 1).exists(l, l.bad)', ['bad']],
    ['[input.lines, input.lines + input.lines].flatten()[0].bad', ['bad']],
    ['cel.bind(u, input.user, u.bad)', ['bad']],
    ['input.?user.optMap(u, u.bad)', ['bad']],
    ["input.?user.orValue({'guest': true}).guest", []],
    ["merge(input.user, {'age': 1}).age + merge(input.user, {'age': 1}).bad", ['bad']],
    ['(true ? input.user : input.lines[0]).sku', []],
    ['input.lines.map(input, input.sku)', []],
    ['input.lines.map(l, [input.user].map(l, l.name) + [l.sku])', []],
    ["parseJson('{}').any + input[string(1)].any + {string(1): 1}.any", []],
    ["has(input.coupon) ? input.coupon.code : ''", []],
    ["'coupon' in input && input.coupon == 1", []],
    ['[input.?coupon, input.?user.age, input[?"gift"], input.?lines[0].note]', []],
    ['has(input.user.coupon) && input.coupon', ['coupon']],
    ['[input.?amout, input.?user.?nmae, has(input.Lines)]', ['amout', 'nmae', 'Lines']],
    ['has(input.amount2)', []],
  ])('%s', (expression, fields) => {
    expect(fieldsOf(reading(expression)).sort()).toEqual(fields.sort())
  })

  it('may be guarded by an edge', () => {
    const edges = [{ from: 'start', if: 'has(input.coupon)', to: 'a' }]
    expect(fieldsOf({ ...reading('input.coupon'), edges })).toEqual([])
  })
})

describe('a schema', () => {
  const a = object({ a: text })
  const b = object({ b: text })

  it.each([
    true,
    {},
    { type: 'object' },
    object({}),
    { required: ['a'] },
    { ...a, additionalProperties: true },
    { ...a, additionalProperties: text },
    { ...a, unevaluatedProperties: {} },
    { ...a, patternProperties: { '^b': text } },
    { ...a, propertyNames: { maxLength: 3 } },
    { ...a, required: ['b'] },
    { ...a, default: { b: 1 } },
    { ...a, dependentRequired: { a: ['b'] } },
    { ...a, dependentSchemas: { a: b } },
    { ...a, if: b },
    { ...a, if: a, else: b },
    { if: a, else: a },
    { allOf: [a, b] },
    { oneOf: [a, b] },
    { anyOf: [a, { type: 'object' }] },
    { ...a, $ref: '#/$defs/b', $defs: { b } },
    { $ref: '#' },
  ])('%j may have b', (schema) => {
    expect(fieldsOf(reading('input.b', schema))).toEqual([])
  })

  it.each([
    a,
    { properties: { a: text } },
    { additionalProperties: false },
    { ...a, type: ['object', 'null'] },
    { ...a, anyOf: [{ required: ['a'] }, { required: ['c'] }] },
    { allOf: [a, { type: 'object' }] },
    { anyOf: [a, { type: 'null' }, text] },
    { $ref: '#/$defs/a', $defs: { a } },
  ])('%j has no b', (schema) => {
    expect(fieldsOf(reading('input.b', schema))).toEqual(['b'])
  })

  it('is followed into members, items and itself', () => {
    const tree = object({ kids: list({ $ref: '#' }), named: { additionalProperties: a } })
    const expression = '[input.kids[0].kids[1].bad, input.kids[0].named.any.a, input.named.any.worse]'
    expect(fieldsOf(reading(expression, tree))).toEqual(['bad', 'worse'])
  })

  it('says nothing of a member that only some alternatives describe', () => {
    expect(fieldsOf(reading('input.x.b', { anyOf: [object({ x: a }), { type: 'object' }] }))).toEqual([])
    expect(fieldsOf(reading('input.x.b', { ...a, if: object({ x: a }) }))).toEqual([])
    expect(fieldsOf(reading('input[1].b', { type: 'array', prefixItems: [a] }))).toEqual([])
  })
})

describe('the output of a node', () => {
  const each = { type: 'map', over: '${ input.lines }', each: charge() }
  const inner = { nodes: { pay: charge() }, edges: [{ from: 'start', to: 'pay' }] }

  it.each([
    ['compute', charge(), 'receipt', 'bad'],
    ['transform', value({ who: '${ input.user }' }), 'who.name', 'who.bad'],
    ['human', { type: 'human', prompt: '?', schema: object({ ok: text }) }, 'ok', 'bad'],
    ['agent', { type: 'agent', role: 'writer', goal: '.', output_schema: order }, 'data.amount', 'data.bad'],
    ['wait', { type: 'wait', signal: 'go' }, 'data.any', 'bad'],
    ['parallel', { type: 'parallel', branches: { pay: charge() } }, 'pay.receipt', 'pay.bad'],
    ['map', each, '[0].receipt', '[0].bad'],
    ['settled', { ...each, join: 'settled' }, '[0].output.receipt', '[0].error.bad'],
    ['keep', { ...each, keep: { id: '${ output.receipt }' } }, '[0].id', '[0].receipt'],
    ['inline', { type: 'subgraph', ...inner, output: '${ outputs.pay }' }, 'receipt', 'bad'],
    ['subgraph', { type: 'subgraph', workflow: 'child', with: { amount: 1 } }, 'paid.receipt', 'paid.bad'],
    ['its state', { type: 'subgraph', workflow: 'stateful' }, 'total.any', 'bad'],
    ['child', { type: 'run', workflow: 'child', with: { amount: 1 } }, 'paid', 'id'],
    ['detached', { type: 'run', workflow: 'child', with: { amount: 1 }, detach: true }, 'id', 'paid'],
    ['fallback', charge({ on_failure: 'other' }), 'slip', 'bad'],
    ['use', charge({ on_failure: [{ use: { skipped: true } }] }), 'skipped', 'bad'],
    ['escalate', charge({ on_failure: 'escalate' }), 'by_hand', 'reciept'],
  ])('%s', (_, node, present, absent) => {
    const read = (path) => fieldsOf(flow({ a: node }, { output: `\${ outputs.a${path.replace(/^\w/, '.$&')} }` }))
    expect(read(present)).toEqual([])
    expect(read(absent)).toEqual([absent.split('.').at(-1)])
  })

  it('is unknown if a fallback has no schema', () => {
    expect(fieldsOf(flow({ a: charge({ on_failure: 'vague' }) }, { output: '${ outputs.a.any }' }))).toEqual([])
  })

  it('is followed round a loop, and along a long chain', () => {
    const looped = flow({ a: value('${ outputs.?b.reciept }'), b: charge(), c: value('${ outputs.?c.n }') })
    looped.edges.push({ from: 'c', if: 'false', to: 'a' })
    expect(fieldsOf(looped)).toEqual(['reciept'])
    const links = Array.from({ length: 500 }, (_, n) => [`n${n}`, value(n ? `\${ outputs.n${n - 1} }` : '${ input }')])
    expect(fieldsOf(flow(Object.fromEntries(links), { output: '${ outputs.n499.bad }' }))).toEqual(['bad'])
  })

  it('need have a field for only one of the nodes that an edge leaves', () => {
    const nodes = { a: charge(), b: value({ slip: 1 }) }
    const edges = (test) => [...flow(nodes).edges, { from: ['a', 'b'], if: test, to: 'end' }]
    expect(fieldsOf(flow(nodes, { edges: edges('output.slip == 1 || output.receipt == 1') }))).toEqual([])
    expect(fieldsOf(flow(nodes, { edges: edges('output.bad') }))).toEqual(['bad'])
  })
})

it('checks every place that takes an expression', () => {
  let count = 0
  const bad = (owner = 'input') => `\${ ${owner}.bad${count++} }`
  const definition = flow(
    {
      a: charge({
        with: { amount: bad() },
        timeout: bad(),
        set: { cart: bad('output'), seen: bad('state.cart') },
        memory: { read: { query: bad() }, write: { text: bad('output') } },
        governance: { threshold: 1, checks: [{ name: 'n', score: bad('output') }] },
        on_failure: [{ fallback: value(1, { set: { seen: bad() } }) }, { use: 1, codes: ['x'] }],
        compensate: value(bad('output')),
      }),
      b: { type: 'map', over: '${ input.lines }', each: value({ id: bad('item') }), keep: bad('item') },
      c: {
        type: 'wait',
        signal: 'go',
        if: bad('signal'),
        on_failure: [{ escalate: { prompt: bad() } }, { use: bad() }],
      },
      d: { type: 'team', members: ['writer'], goal: bad(), turns: 'round_robin', max_turns: 1, until: bad('message') },
      e: { type: 'signal', run_id: bad(), name: 'go', data: [bad('governance.a'), bad('memory.a[0]')] },
      f: { type: 'condition', rules: [{ if: bad(), to: 'end' }] },
    },
    { labels: { tag: bad() }, state: { cart: { schema: order, reducer: bad('current') }, seen: {} }, output: bad() },
  )
  definition.edges.push({ from: 'start', switch: bad(), cases: { x: 'a' } })
  expect(fieldsOf(definition).sort()).toEqual(Array.from({ length: count }, (_, n) => `bad${n}`).sort())
})

describe('`with`', () => {
  const callee = 'the protocol "charge"'

  it.each([
    [{ amount: '${ input.amount }', lines: [{ sku: 'a${ 1 }' }, '${ input.lines[0] }'] }, []],
    ['${ input }', []],
    [{ amout: 1 }, [['nodes.a.with.amout', `${callee} takes no "amout". Did you mean "amount"?`]]],
    [undefined, [['nodes.a', `${callee} needs "amount"`]]],
    [{ amount: 1, lines: [{}] }, [['nodes.a.with.lines[0]', `${callee} needs "sku"`]]],
    [{ amount: '1' }, [['nodes.a.with.amount', expect.stringContaining('Expected "number"')]]],
    [{ amount: 1, unit: 'GBP' }, [['nodes.a.with.unit', expect.stringContaining('"EUR"')]]],
    [{ amount: '${ 1 } EUR' }, [['nodes.a.with.amount', `${callee} does not take text here`]]],
    [[1], [['nodes.a.with', `${callee} does not take a list here`]]],
  ])('%j', (given, expected) => {
    const { with: _, ...node } = charge()
    const warnings = warningsOf(flow({ a: given ? { ...node, with: given } : node }))
    expect(warnings.map(({ path, message }) => [path, message])).toEqual(expected)
  })

  it.each(['subgraph', 'run'])('of a %s is held to the workflow’s input', (type) => {
    expect(messagesOf(flow({ a: { type, workflow: 'child' } }))).toEqual(['the workflow "child" needs "amount"'])
  })

  it('may have keys for a fallback that inherits it, which must accept them all', () => {
    const given = { amount: 1, bank: 'b' }
    expect(messagesOf(flow({ a: charge({ with: given, on_failure: 'other' }) }))).toEqual([])
    expect(messagesOf(flow({ a: charge({ with: given, on_failure: 'strict' }) }))).toEqual([
      'the protocol "strict" takes no "amount". Use one of: bank.',
    ])
  })

  it.each(['vague', 'torn'])('is left alone for the protocol %s', (protocol) => {
    expect(messagesOf(flow({ a: charge({ protocol }) }))).toEqual([])
  })
})

it('checks a protocol’s expressions', () => {
  const http = { url: 'https://a.example/${ raw(input.a) }', body: ['${ input.b }'], result: '${ response.c }' }
  const approval = { by: 'user', if: 'input.d > run.e' }
  expect(fieldsOf({ name: 'p', input: order, http, approval }, 'protocols').sort()).toEqual([...'abcde'])
  const model = { prompt: '${ input.amount } ${ input.a }' }
  expect(fieldsOf({ name: 'p', input: order, model }, 'protocols')).toEqual(['a'])
  expect(fieldsOf({ name: 'p', model }, 'protocols')).toEqual([])
})

it('checks a trigger’s event, and its input unless it names a version', () => {
  const trigger = { name: 't', on: 'run.failed', if: 'event.data.error.cod == 1', workflow: 'child' }
  expect(fieldsOf(trigger, 'triggers').sort()).toEqual(['cod', 'the workflow "child" needs "amount"'])
  expect(fieldsOf({ ...trigger, version: 'v' }, 'triggers')).toEqual(['cod'])
})

describe('the work', () => {
  const times = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, n) => make(n)))

  it('does not grow with the paths through a schema', () => {
    const next = (n) => ({ $ref: `#/$defs/d${n + 1}` })
    const $defs = { ...times(12, (n) => [`d${n}`, { anyOf: Array(8).fill(next(n)) }]), d12: order }
    expect(fieldsOf(reading('input.bad', { $ref: '#/$defs/d0', $defs }))).toEqual(['bad'])
  })

  it('stops at its limit, and then reports only plain slips', () => {
    const $defs = { wide: { allOf: Array.from({ length: 1000 }, () => object({ a: text })) } }
    const input = { ...object(times(1000, (n) => [`k${n}`, { $ref: '#/$defs/wide' }])), $defs }
    const nodes = { a: value('${ [input.late, input.K_1] }'), b: value(times(1000, (n) => [n, `\${ input.k${n}.a }`])) }
    expect(fieldsOf(flow(nodes, { input, output: '${ has(input.late) }' }))).toEqual(['K_1'])
  })

  it('gives at most 200 warnings', () => {
    expect(warningsOf(flow({ a: value(times(2000, (n) => [n, '${ input.bad }'])) }))).toHaveLength(200)
  })
})
