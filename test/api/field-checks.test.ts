import { afterAll, expect, it } from 'vitest'
import { buildCommand } from '../support/command.ts'
import { startRondo } from '../support/server.ts'

const rondo = await startRondo()
const { cli, project } = await buildCommand(rondo.url)
afterAll(rondo.stop)

const protocol = `name: rates
input: { type: object, required: [unit], properties: { unit: { type: string } } }
output: { type: object, properties: { rate: { type: number } } }
http: { method: GET, url: "https://rates.example.com/\${ input.unit }" }
`
const child = `name: quote
input: { type: object, properties: { amount: { type: number } } }
nodes:
  look: { type: compute, protocol: rates, with: { unit: EUR } }
edges: [{ from: start, to: look }]
output: { found: "\${ outputs.look }" }
`
const parent = `name: pay
input: { type: object, properties: { amount: { type: number } } }
nodes:
  quote: { type: subgraph, workflow: quote, with: { amont: "\${ input.amout }" } }
edges: [{ from: start, to: quote }]
output: "\${ outputs.quote.found.rat }"
`
const path = 'nodes.quote.with.amont'
const warnings = [
  { path, line: 4, column: 53, message: 'the workflow "quote" takes no "amont". Did you mean "amount"?' },
  { path, line: 4, column: 70, message: '`input` has no field "amout". Did you mean "amount"?' },
  { path: 'output', line: 6, column: 33, message: '`outputs.quote.found` has no field "rat". Did you mean "rate"?' },
]

await rondo.publish('protocols', protocol)
await rondo.publish('workflows', child)

it('warns on validating and on publishing a workflow', async () => {
  expect((await rondo.request('POST', '/v1/workflows/validate', { body: parent })).body.warnings).toEqual(warnings)
  expect((await rondo.publish('workflows', parent)).warnings).toEqual(warnings)
})

it('warns on publishing a protocol or a trigger', async () => {
  const misspelt = protocol.replace('rates', 'slipped').replace('input.unit', 'input.unt')
  expect((await rondo.publish('protocols', misspelt)).warnings).toMatchObject([{ path: 'http.url', line: 4 }])
  const trigger = 'name: daily\ncron: "0 9 1 1 *"\nworkflow: quote\ninput: { amount: ten }\n'
  expect((await rondo.publish('triggers', trigger)).warnings).toMatchObject([{ path: 'input.amount', line: 4 }])
})

it('gives the same warnings in rondo validate, where --strict fails on them', async () => {
  const cwd = project({ 'workflows/rates.yaml': protocol, 'workflows/quote.yaml': child, 'workflows/pay.yaml': parent })
  const lenient = await cli(['validate'], { cwd })
  expect(lenient.code).toBe(0)
  expect(lenient.stdout).toContain(`workflows/pay.yaml:4:70: warning: ${path}: ${warnings[1].message}`)
  const strict = await cli(['validate', '--strict', '--json'], { cwd })
  expect(strict.code).toBe(1)
  expect(JSON.parse(strict.stdout)).toMatchObject({ ok: false, files: [{ name: 'pay', errors: [], warnings }, {}, {}] })
  expect((await cli(['validate', '--strict', 'workflows/quote.yaml'], { cwd })).code).toBe(0)
})

it('knows every field of the values that a run makes itself', async () => {
  const definition = (output) => ({
    name: 'made',
    nodes: {
      scored: { type: 'transform', governance: { threshold: 1, checks: [{ name: 'broken', score: '1 / 0' }] } },
      all: { type: 'map', over: [0, 1], join: 'settled', each: { type: 'transform', value: '${ 1 / item }' } },
      child: { type: 'run', workflow: 'idle', detach: true },
    },
    edges: [
      { from: 'start', to: 'scored' },
      { from: 'scored', to: 'all' },
      { from: 'all', to: 'child' },
    ],
    output,
  })
  const values = ['run', 'governance.scored', 'governance.scored.checks[0]', 'outputs.child']
  values.push('outputs.all[0]', 'outputs.all[0].error', 'outputs.all[1]')
  await rondo.publish('workflows', { name: 'idle', nodes: {}, edges: [{ from: 'start', to: 'end' }] })
  await rondo.publish('workflows', definition(values.map((value) => `\${ keys(${value}) }`)))
  const { output } = await rondo.run('made', {})
  const reads = values.flatMap((value, index) => output[index].map((key) => `\${ ${value}.${key} }`))
  expect(reads.length).toBeGreaterThan(20)
  expect((await rondo.publish('workflows', definition(reads))).warnings).toEqual([])
})
