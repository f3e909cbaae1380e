// Checking an event's `type` gives its `data` a precise type.
import { createClient, type TypedEvent } from '../../src/client/index.ts'
import { runWorkflow } from '../../src/testing/index.ts'

const { runs } = createClient({ url: 'http://127.0.0.1' })

for await (const event of runs.events('id')) {
  if (event.type === 'node.delta') event.data.offset satisfies number
  if (event.type === 'node.failed') [event.path, event.data.error.code] satisfies string[]
  if (event.type === 'model.returned') event.data.tokens?.total_tokens satisfies number | undefined
  if (event.type === 'request.opened') event.data.prompt satisfies string | undefined
  // @ts-expect-error: a duration is a number
  if (event.type === 'node.completed') event.data.duration satisfies string
  // @ts-expect-error: there is no such type
  if (event.type === 'node.complete') break
}

for (const event of (await runs.history('id')).items)
  if (event.type === 'tool.returned') event.data.ok satisfies boolean

for (const event of (await runWorkflow('name')).events)
  if (event.type === 'run.waiting') event.data.waiting.map(({ id }) => id) satisfies string[]

export const delayOf = ({ data }: TypedEvent<'node.retrying'>): number => data.delay
