import type { Client, Run } from '../client/index.ts'
import { readDefinition } from './definitions.ts'
import { examine, isSound, printFindings } from './findings.ts'
import { isPath } from './graph.ts'
import { Progress } from './progress.ts'
import { describePushed, publish } from './push.ts'
import { connect, type ServerOptions } from './server.ts'
import { neighboursOf } from './surroundings.ts'
import { EXIT, isWatched, misuse, notes, results, Stop } from './terminal.ts'
import { jsonOf } from './values.ts'
import { conclude, watch } from './watch.ts'

export interface RunOptions extends ServerOptions {
  input?: string
  conversation?: string
  user?: string
  detach?: boolean
}

async function publishFile(client: Client, path: string): Promise<{ workflow: string; version?: string }> {
  const file = await readDefinition(path)
  const refusal = new Stop(EXIT.failed, 'invalid_definition', `${path} was not run`)
  if (!file.kind) {
    printFindings(examine([file]), notes)
    throw refusal
  }
  if (file.kind !== 'workflows') throw misuse(`${path} is one of the ${file.kind}, and only a workflow can be run`)
  let version: string | undefined
  let isRefused = false
  for await (const outcome of publish(client, [file], [file, ...(await neighboursOf([file]))])) {
    printFindings([outcome], notes)
    if (!isSound(outcome)) isRefused = true
    else if (isWatched()) notes.line(`published ${describePushed(outcome)}`, 'dim')
    if (outcome.file === path) version = outcome.version
  }
  if (isRefused) throw refusal
  return { workflow: file.name, version }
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

export async function run(target: string, options: RunOptions): Promise<number> {
  const client = connect(options)
  const input = options.input === undefined ? undefined : await jsonOf(options.input, 'the input')
  const which = isPath(target) ? await publishFile(client, target) : { workflow: target }
  const { conversation: conversation_id, user: user_id } = options
  const started = await client.runs.start({ ...which, input, conversation_id, user_id })
  if (options.detach) return printBriefly(started, started.id, options)
  if (isWatched()) notes.line(`run ${started.id}${started.status === 'queued' ? ' is queued' : ''}`, 'dim')
  return followToEnd(client, started.id, options)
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
