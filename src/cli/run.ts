import { isObject } from '../base/json.ts'
import type { Client, Labels, Run } from '../client/index.ts'
import { isPath } from './graph.ts'
import { Progress } from './progress.ts'
import { provideFile } from './run-file.ts'
import { connect, type ServerOptions } from './server.ts'
import { EXIT, isWatched, misuse, notes, results } from './terminal.ts'
import { jsonOf } from './values.ts'
import { conclude, watch } from './watch.ts'

interface StartOptions extends ServerOptions {
  detach?: boolean
}

export interface RunOptions extends StartOptions {
  input?: string
  conversation?: string
  user?: string
  label?: Labels
}

export interface RetryOptions extends StartOptions {
  resendUnknown?: boolean
  version?: string
}

export interface ForkOptions extends StartOptions {
  at: number
  state?: string
}

async function followToEnd(client: Client, id: string, options: ServerOptions): Promise<number> {
  const progress = isWatched() && !options.json ? new Progress() : undefined
  const run = await watch(id, { client, options, progress })
  if (options.json) results.json(run)
  else if (run.status === 'completed') results.json(run.output)
  return conclude(run, options)
}

function printBriefly(run: Run, line: string, options: ServerOptions): number {
  if (options.json) results.json(run)
  else results.line(line)
  return EXIT.ok
}

async function followUnlessDetached(client: Client, started: Run, options: StartOptions): Promise<number> {
  if (options.detach) return printBriefly(started, started.id, options)
  if (isWatched()) notes.line(`run ${started.id}${started.status === 'queued' ? ' is queued' : ''}`, 'dim')
  return followToEnd(client, started.id, options)
}

export async function run(target: string, options: RunOptions): Promise<number> {
  const client = connect(options)
  const input = options.input === undefined ? undefined : await jsonOf(options.input, 'the input')
  const which = isPath(target) ? await provideFile(target, options) : { workflow: target }
  const { conversation: conversation_id, user: user_id, label: labels } = options
  const started = await client.runs.start({ ...which, input, conversation_id, user_id, labels })
  return followUnlessDetached(client, started, options)
}

export async function retry(id: string, options: RetryOptions): Promise<number> {
  const client = connect(options)
  const { resendUnknown, version } = options
  return followUnlessDetached(client, await client.runs.retry(id, { resendUnknown, version }), options)
}

export async function migrate(id: string, options: ServerOptions & { version: string }): Promise<number> {
  const migrated = await connect(options).runs.migrate(id, options.version)
  return printBriefly(migrated, migrated.version, options)
}

export async function fork(id: string, options: ForkOptions): Promise<number> {
  const client = connect(options)
  const state = options.state === undefined ? {} : await jsonOf(options.state, 'the state')
  if (!isObject(state)) throw misuse(`the state must be an object of channels, as in '{"total": 100}'`)
  return followUnlessDetached(client, await client.runs.fork(id, { at: options.at, state }), options)
}

export const attach = (id: string, options: ServerOptions): Promise<number> =>
  followToEnd(connect(options), id, options)

export async function answer(id: string, request: string, value: string, options: ServerOptions): Promise<number> {
  const client = connect(options)
  await client.runs.answer(id, request, await jsonOf(value, 'the answer'))
  return followToEnd(client, id, options)
}

export async function signal(
  id: string,
  name: string,
  data: string | undefined,
  options: ServerOptions,
): Promise<number> {
  const client = connect(options)
  await client.runs.signal(id, name, data === undefined ? null : await jsonOf(data, "the signal's data"))
  return followToEnd(client, id, options)
}

export async function cancel(id: string, options: ServerOptions): Promise<number> {
  const cancelled = await connect(options).runs.cancel(id)
  return printBriefly(cancelled, cancelled.status, options)
}
