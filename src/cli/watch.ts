import { stringifyJson } from '../base/json-text.ts'
import type { Client, OpenRequest, Run, TypedEvent } from '../client/index.ts'
import { unknownCallsIn } from '../client/unknown-calls.ts'
import type { Progress } from './progress.ts'
import { askFor, Unanswered } from './prompt.ts'
import { explainRefusal, isRefusal, nextCommand, type ServerOptions } from './server.ts'
import { canPrompt, EXIT, notes, Stop } from './terminal.ts'

// About half a minute, which covers a deploy or a restart.
export const RECONNECTS = 9
// The CLI stays for a signal wait that ends within this time, as a wait that collects signals does.
const SHORT_WAIT_MS = 60_000

export interface WatchOptions {
  client: Client
  options: ServerOptions
  progress?: Progress
}

function showRequest({ path, prompt, tool }: OpenRequest) {
  notes.line(`? ${path}: ${prompt}`, 'bold')
  // A long input is cut short in the prompt, and nobody should approve what they cannot see.
  if (tool && !prompt?.includes(stringifyJson(tool.input))) notes.line(`  ${tool.name} ${stringifyJson(tool.input)}`)
}

async function answerAtPrompt(client: Client, id: string, request: OpenRequest) {
  showRequest(request)
  for (;;) {
    try {
      return void (await client.runs.answer(id, request.id, (await askFor(request.schema)) ?? null))
    } catch (thrown) {
      if (isRefusal(thrown, 'request_closed', 'run_ended')) return notes.line(thrown.message, 'yellow')
      if (!isRefusal(thrown, 'invalid_answer')) throw thrown
      notes.line(explainRefusal(thrown), 'red')
    }
  }
}

const needsSignal = ({ kind, deadline }: OpenRequest) =>
  kind === 'signal' && (deadline === undefined || Date.parse(deadline) - Date.now() > SHORT_WAIT_MS)

/** Keeps the paths of the `run` nodes that are under way. A wait for a child is not among a run's requests. */
function trackChildren(paths: Set<string | undefined>, { type, path, data }: TypedEvent) {
  if (type === 'node.started' && data.type === 'run') paths.add(path)
  else if (type === 'node.completed' || type === 'node.failed' || type === 'node.cancelled') paths.delete(path)
}

async function follow(id: string, { client, progress }: WatchOptions): Promise<Run> {
  const children = new Set<string | undefined>()
  for await (const event of client.runs.events(id, { retries: RECONNECTS })) {
    progress?.show(event)
    trackChildren(children, event)
    if (event.type !== 'run.waiting' || event.data.waiting.length === 0) continue
    // The event may be old, so only the run can tell what is still open.
    const run = await client.runs.get(id)
    const listed = event.data.waiting.map((request) => request.id)
    const open = run.waiting.filter((request) => listed.includes(request.id))
    const question = open.find(({ kind }) => kind === 'human')
    const isIdle = run.status === 'waiting' && children.size === 0
    progress?.endLine()
    if (question && canPrompt()) await answerAtPrompt(client, id, question)
    else if (question || (isIdle && open.length > 0 && run.waiting.every(needsSignal))) return run
  }
  return client.runs.get(id)
}

/** Does `work`, and tells the user `goesOn` if Ctrl-C or a lost server cuts it short. */
export async function withWayBack<T>(goesOn: string, work: () => Promise<T>): Promise<T> {
  const leave = () => {
    notes.line(`\n${goesOn}`)
    process.exit(EXIT.interrupted)
  }
  process.once('SIGINT', leave)
  try {
    return await work()
  } catch (thrown) {
    throw thrown instanceof Stop ? new Stop(thrown.exitCode, thrown.code, `${thrown.message}. ${goesOn}`) : thrown
  } finally {
    process.off('SIGINT', leave)
  }
}

/** Follows a run until it ends or needs what cannot be given here, asking its questions if there is a terminal. */
export async function watch(id: string, watching: WatchOptions): Promise<Run> {
  const goesOn = `The run goes on. To look at it: ${nextCommand(watching.options, 'attach', id)}`
  try {
    return await withWayBack(goesOn, () => follow(id, watching))
  } catch (thrown) {
    if (thrown instanceof Unanswered) return await watching.client.runs.get(id)
    throw thrown
  } finally {
    watching.progress?.endLine()
  }
}

function showUnknownCalls({ id, status, error }: Run, options: ServerOptions) {
  const { paths, omitted } = unknownCallsIn(error)
  if (paths.length === 0) return
  notes.line('These calls may or may not have taken effect. Check with their services:', 'yellow')
  for (const path of paths) notes.line(`  ${path}`)
  if (omitted > 0) notes.line(`  and ${omitted} more`)
  if (status !== 'failed') return
  const retry = (...flags: string[]) => nextCommand(options, 'retry', id, ...flags)
  notes.line('Unless the run was compensated, it can go on. A call that is resent may act twice.')
  notes.line(`  to resend only the call that failed the run, and idempotent ones: ${retry()}`)
  notes.line(`  to resend every call that the failure cut off, too: ${retry('--resend-unknown')}`)
}

/** Says why a run has not completed and what to do about it, and gives the exit code. */
export function conclude(run: Run, options: ServerOptions): number {
  const { id, status, error, waiting } = run
  if (status === 'completed') return EXIT.ok
  if (status === 'failed' || status === 'cancelled') {
    const where = error?.node ? ` at ${error.node}` : ''
    notes.line(`run ${id} ${status}${where}${error ? `: ${error.code}: ${error.message}` : ''}`, 'red')
    showUnknownCalls(run, options)
    return EXIT.failed
  }
  notes.line(`run ${id} is ${status}`, 'yellow')
  for (const request of waiting) {
    if (request.kind === 'human') {
      showRequest(request)
      if (request.schema !== undefined) notes.line(`  schema: ${stringifyJson(request.schema)}`)
      notes.line(`  to answer: ${nextCommand(options, 'answer', id, request.id, '<json>')}`)
    }
    for (const name of request.signals ?? [])
      notes.line(`? ${request.path} waits for a signal: ${nextCommand(options, 'signal', id, name, '<json>')}`)
  }
  return EXIT.waiting
}
