// A program written against the release's `rondo/client`. It must go on compiling as it is.
import {
  type Client,
  createClient,
  type DeltaEvent,
  type Json,
  type JsonObject,
  RondoError,
  type Run,
  type RunEvent,
  type StoredEvent,
} from 'rondo/client'

const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled']

export async function greet(url: string, name: string): Promise<{ run: Run; seen: string[] }> {
  const { runs } = createClient({ url, apiKey: undefined, retries: 1, fetch })
  const { id } = await runs.start({ workflow: 'hello', input: { name, check: true } }, { idempotencyKey: name })
  const seen: string[] = []
  for await (const event of runs.events(id, { after: 0, retries: 1 })) {
    seen.push(describe(event))
    if (event.type === 'request.opened') await runs.answer(id, String(event.data.id), true)
    if (ENDINGS.includes(event.type)) break
  }
  return { run: await runs.get(id, { wait: 30 }), seen }
}

function describe(event: RunEvent): string {
  switch (event.type) {
    case 'node.delta':
      return String(event.data.text)
    case 'run.failed':
      return (event.data.error as { code: string }).code
    case 'node.completed':
      return `${event.node} took ${Number(event.data.duration)} ms, attempt ${event.attempt}, at ${event.path}`
    case 'a.later_type':
      return String(event.data.anything)
    default:
      return event.type
  }
}

export function readWithoutNarrowing(event: StoredEvent, key: string, type: string) {
  const { output, error } = event.data
  const data: Record<string, unknown> = event.data
  const seq: number = event.seq
  return [
    output,
    error,
    data,
    seq,
    event.data.tokens,
    event.data[key],
    event.type === type,
    event.type.startsWith('run.'),
  ]
}

export function readAfterNarrowing(event: RunEvent) {
  if (event.seq === undefined) return event.data.text.slice(event.data.offset)
  if (event.type === 'run.completed') return [event.data.output as { text: string }, event.data.not_listed]
  if (event.type === 'request.opened') return [event.data.id as string, event.data.prompt as string]
  if (event.type === 'node.completed') return [event.data.duration as number, event.data.update as JsonObject]
  return event.data.output
}

export const madeByHand: [StoredEvent, StoredEvent, DeltaEvent] = [
  { seq: 1, run_id: 'r', type: 'node.completed', at: '2030-01-01T00:00:00Z', data: { output: 1 } },
  { seq: 2, run_id: 'r', type: 'my.own', at: '2030-01-01T00:00:00Z', data: {} },
  { run_id: 'r', type: 'node.delta', at: '2030-01-01T00:00:00Z', data: { text: 'a', offset: 0 } },
]

export async function callEverything({ runs, catalog, conversations, intents, users }: Client, id: string) {
  const { items, next_cursor } = await runs.history(id, { after: 0, limit: 10 })
  const counts: Record<string, number> = {}
  for (const { type } of items) counts[type] = (counts[type] ?? 0) + 1
  const outputs = items.filter(({ type }) => type === 'node.completed').map(({ data }) => data.output)
  const state: JsonObject = (await runs.state(id, 1)).state
  const listed = await runs.list({ status: 'waiting', workflow: 'w', conversation_id: 'c', cursor: next_cursor ?? '' })
  const acted: Run[] = [
    await runs.signal(id, 'go', { n: 1 }, { wait: 1, signal: AbortSignal.timeout(1) }),
    await runs.cancel(id),
    await runs.retry(id),
    await runs.fork(id, { at: 1, state }),
    await runs.start({ workflow: 'w', on_busy: 'reject', debounce: { key: 'k', for: '1s' }, callback_url: 'u' }),
    await conversations.send('c', { text: 'Hello', role: 'assistant', model: 'm', user_id: 'u', on_busy: 'interrupt' }),
  ]
  const results: Json[] = [
    (await intents.send({ query: 'Confirm', context: { conversation_id: 'c' } })).results,
    (await intents.send({ domain: 'food', operation: 'search', parameters: {} })).state,
  ]
  const texts: string[] = [
    (await catalog.publish('workflows', 'w', 'name: w')).version,
    (await catalog.validate({ name: 'w' })).name,
    (await catalog.get('roles', 'writer', 'v')).version,
    ...(await catalog.list('protocols', { limit: 1 })).items.map(({ name }) => name),
    await catalog.graph('w'),
    (await conversations.get('c')).stage,
    ...(await conversations.messages('c', { after: 0 })).items.map(({ role }) => role),
  ]
  await Promise.all([catalog.delete('triggers', 't'), conversations.delete('c'), users.eraseMemory('u')])
  return [outputs, listed.items[0]?.id, acted.map((run) => [run.error?.code, run.waiting[0]?.id]), results, texts]
}

export const explain = (thrown: unknown) =>
  thrown instanceof RondoError ? `${thrown.status} ${thrown.code} ${thrown.problem.detail}` : undefined
