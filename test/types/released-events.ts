// Code that was written when an event's `data` was plain JSON. All of it must go on compiling.
import {
  createClient,
  type DeltaEvent,
  type Json,
  type JsonObject,
  type OpenRequest,
  type Page,
  type RunEvent,
  type StoredEvent,
} from '../../src/client/index.ts'
import { runWorkflow, type TestEvent } from '../../src/testing/index.ts'

declare function use(...values: unknown[]): void
declare function takeObject(data: JsonObject): void
declare const plain: JsonObject
/** Takes whatever a member of a JSON object is under the compiler's settings. */
declare function takeMember(...values: (typeof member)[]): void
const member = plain.anything
declare const someType: string

const { runs } = createClient({ url: 'http://127.0.0.1' })

for await (const event of runs.events('id')) {
  const annotated: RunEvent = event
  use(annotated, event.seq, event.node, event.path?.length, event.attempt, event.run_id, Date.parse(event.at))
  use(event.type === someType, event.type.startsWith('node.'), ['run.failed', 'other'].includes(event.type))
  takeObject(event.data)
  if (event.type === 'node.delta') use(event.data.text, event.data.offset)
  if (event.type === 'request.opened') {
    await runs.answer('id', String(event.data.id), event.data.anything ?? true)
    use(event.data as OpenRequest)
    takeMember(event.data.prompt, event.data.schema, event.data.anything)
  }
  if (event.type === 'node.completed') {
    const output: Json = event.data.output ?? null
    use(output, Number(event.data.duration), event.data.output as { total: number }, event.data.tokens as JsonObject)
    takeObject(event.data)
  }
  if (event.type === 'node.cancelled') takeMember(event.data.anything)
  if (event.seq === undefined) use(event satisfies DeltaEvent, event.data.text.length)
  else {
    use(event satisfies StoredEvent, event.seq + 1, event.data[someType], Object.entries(event.data))
    takeMember(event.data.anything, event.data.error, event.data.input, event.data.text)
    use(event.data.error as { code: string })
  }
}

const page: Page<StoredEvent> = await runs.history('id')
use(page, (await runs.history('id')).items.find(({ type }) => type === 'run.completed')?.data.output)

export function describe(event: RunEvent, stored: StoredEvent) {
  if (event.type === 'some.other.type') use(event.data.anything)
  use(stored.type === 'node.delta', { ...stored, type: someType, data: {} } satisfies StoredEvent)
}

export const madeByHand: RunEvent[] = [
  { seq: 1, run_id: 'id', type: 'node.completed', at: '', data: { output: 1 } },
  { run_id: 'id', type: 'node.delta', at: '', data: { text: '', offset: 0 } },
]

const { events } = await runWorkflow('name')
const annotated: TestEvent[] = [...events, { seq: 1, type: 'node.started', at: '', data: {} }]
use(
  annotated,
  events.filter(({ type }) => type === 'node.started').map(({ node, data }) => [node, data.input]),
)
for (const { data } of events) takeObject(data)
