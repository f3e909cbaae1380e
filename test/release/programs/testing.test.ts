// Tests written against the release's `rondo` and `rondo/testing`. They must go on compiling and passing as they are.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { compile, createRondo, defineProtocol, defineWorkflow, Failure, type Json, toMermaid } from 'rondo'
import { type ModelScript, type ProtocolScript, runWorkflow, type TestEvent, type TestOptions } from 'rondo/testing'
import * as z from 'zod'

const price = defineProtocol({
  name: 'price',
  input: z.object({ cups: z.int() }),
  output: z.object({ cents: z.int() }),
  idempotent: true,
  run({ cups }) {
    if (cups > 9) throw new Failure('sold_out', 'Too many cups', { retryable: false, details: { left: 9 } })
    return { cents: 300 * cups }
  },
})

const order = defineWorkflow({
  name: 'order',
  nodes: {
    quote: { type: 'compute', protocol: 'price', with: '${ input }' },
    mood: { type: 'compute', protocol: 'emotion', with: { text: 'I love tea' } },
    thank: { type: 'agent', role: 'writer', goal: 'Say thanks' },
    confirm: { type: 'human', prompt: 'Pay?', schema: { type: 'boolean' } },
  },
  edges: [
    { from: 'start', to: 'quote' },
    { from: 'quote', to: 'mood' },
    { from: 'mood', to: 'thank' },
    { from: 'thank', to: 'confirm' },
  ],
  output: '${ outputs.quote.cents }',
})

const model: ModelScript = ['Thanks']
const options: TestOptions = { protocols: [price], model, answers: { confirm: ({ prompt }) => prompt === 'Pay?' } }
const ofType = (events: TestEvent[], type: string) => events.filter((event) => event.type === type)

test('reads events with and without narrowing', async () => {
  const { events, output } = await runWorkflow(order, { ...options, input: { cups: 2 } })
  assert.equal(output, 600)
  const last: Json | undefined = events.at(-1)?.data.output
  assert.equal(last, 600)
  assert.deepEqual(ofType(events, 'node.completed')[0]?.data.output, { cents: 600 })
  assert.equal(events.find((event) => event.type === 'model.returned')?.data.text, 'Thanks')
  for (const event of events) {
    const data: Record<string, Json> = event.data
    if (event.type === 'request.opened') assert.equal(event.data.prompt, data.prompt)
    if (event.type === 'run.completed') assert.equal(event.data.not_listed, undefined)
  }
})

test('reads a failure', async () => {
  const slow: ProtocolScript = async (_, context) => {
    await context.sleep('1s')
    throw new Failure('sold_out', 'None left')
  }
  const { error, events, elapsedMs } = await runWorkflow(order, { protocols: { price: slow } })
  const failed = events.flatMap((event) => (event.type === 'run.failed' ? [event.data.error as { code: string }] : []))
  assert.deepEqual([error?.code, failed[0]?.code, elapsedMs], ['sold_out', 'sold_out', 1_000])
})

test('compiles in Node, where createRondo refuses', () => {
  const result = compile(order)
  assert.match(result.ok ? toMermaid(result.value) : '', /quote/)
  assert.throws(() => createRondo(), /only in a Worker/)
})
