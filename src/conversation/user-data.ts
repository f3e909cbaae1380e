import { isoTime } from '../base/duration.ts'
import { Failure, runError } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import { viewRun } from '../engine/inspect.ts'
import { jsonPieces } from '../platform/large-json.ts'
import { publicMessageOf } from './chatting.ts'
import { infoOf } from './files.ts'
import { soleUserOf, userOf } from './ownership.ts'
import { extrasOf } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { GUESTS } from './storage/keys.ts'
import type { Summary } from './storage/meta.ts'
import type { Store } from './storage/store.ts'

// What a conversation holds of one user. If it is theirs alone, that is all of it. In a shared one it is their runs, the
// messages of those, and their files.

const runsOf = (store: Store, user: string): Summary[] =>
  [...store.summaries({})].filter((summary) => userOf(store, summary) === user)

/** A message of format 1 does not say whose it is, so its run must. */
function isSaidFor(store: Store, user: string) {
  const runs = new Set(runsOf(store, user).map(({ id }) => id))
  return (entry: { run: string; user?: string }) => entry.user === user || runs.has(entry.run)
}

function* list<T>(items: Iterable<T>, write: (item: T) => Iterable<string>): Generator<string> {
  let separator = '['
  for (const item of items) {
    yield separator
    yield* write(item)
    separator = ','
  }
  yield separator === '[' ? '[]' : ']'
}

/** A map with one more member, whose value comes in pieces. */
function* withMember(map: object, name: string, value: Iterable<string>): Generator<string> {
  yield '{'
  for (const [key, member] of Object.entries(map)) {
    yield `${stringifyJson(key)}:`
    yield* jsonPieces(member)
    yield ','
  }
  yield `${stringifyJson(name)}:`
  yield* value
  yield '}'
}

function* asBase64(parts: Iterable<Uint8Array>): Generator<string> {
  yield '"'
  for (const part of parts) yield Buffer.from(part).toString('base64')
  yield '"'
}

/** The conversation as JSON, in pieces. It is read from the journal, and so holds no `answer_url`. */
export function* exportFor({ store, runner }: Runtime, user: string): Generator<string> {
  const { id, createdAt } = store.meta
  const isSole = soleUserOf(store) === user
  const isTheirs = isSole ? () => true : isSaidFor(store, user)
  yield `{"id":${stringifyJson(id)},"created_at":"${isoTime(createdAt)}","messages":`
  yield* list(
    store.chat
      ?.after(0)
      .filter(isTheirs)
      .map((message) => publicMessageOf(store, message)) ?? [],
    jsonPieces,
  )
  if (isSole) {
    yield ',"state":'
    yield* jsonPieces(store.channelValues())
    yield ',"memories":'
    yield* list(store.memories.all(), jsonPieces)
    yield ',"values":'
    yield* jsonPieces(Object.fromEntries(store.values()))
  }
  yield ',"files":'
  const files = store.files.all().filter((file) => isSole || file.user === user)
  yield* list(files, (file) => withMember(infoOf(file), 'data', asBase64(store.files.read(file))))
  yield ',"runs":'
  const runs = runsOf(store, user)
    .values()
    .filter(({ number }) => store.summary(number))
  yield* list(runs, ({ number }) => {
    const { machine, journal, summary } = runner.runs.get(number)
    const events = journal.events(0).map(({ seq, event }) => ({ seq, ...event, at: isoTime(event.at) }))
    return withMember({ ...viewRun(machine), ...extrasOf(summary) }, 'events', list(events, jsonPieces))
  })
  yield '}'
}

/** Cancels the user's runs in a shared conversation. Once they have ended, removes them, their messages and files. */
export async function eraseShareOf(runtime: Runtime, user: string): Promise<void> {
  const { store, runner } = runtime
  const open = () => [...store.open.values()].filter((summary) => userOf(store, summary) === user)
  const error = runError('cancelled', 'its user was erased')
  for (const { number } of open()) runner.drive(runner.runs.get(number), { type: 'cancel', error })
  runtime.settle()
  await runtime.deliveriesEnded()
  if (open().length > 0 || !runtime.owesNothing)
    throw new Failure('conversation_busy', "the user's runs are still being compensated")
  runtime.ctx.storage.transactionSync(() => {
    const isTheirs = isSaidFor(store, user)
    // The runs go first, since removing one may read its journal, which quotes its messages.
    runtime.removeRuns(runsOf(store, user))
    store.removeMessages(isTheirs)
    store.chat?.forgetSummary()
    store.removeFilesOf(user)
    store.forgetReadings()
    store.kv.delete(GUESTS + user)
    const { owner } = store.meta
    if (owner?.user === user) store.setMeta({ owner: { ...owner, user: null } })
    runtime.settle()
  })
}
