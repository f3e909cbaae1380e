import { randomUUID } from 'node:crypto'
import { isObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { type Client, type Labels, RondoError } from '../client/index.ts'
import { Progress } from './progress.ts'
import { readLine } from './prompt.ts'
import { connect, explainRefusal, nextCommand, type ServerOptions } from './server.ts'
import { canPrompt, EXIT, isWatched, misuse, notes, results } from './terminal.ts'
import { textOf } from './values.ts'
import { conclude, watch } from './watch.ts'

export interface ChatOptions extends ServerOptions {
  conversation?: string
  role?: string
  model?: string
  user?: string
  label?: Labels
}

async function takeTurn(client: Client, conversation: string, text: string, options: ChatOptions): Promise<number> {
  const { role, model, user: user_id, label: labels } = options
  const { id } = await client.conversations.send(conversation, { text, role, model, user_id, labels })
  const progress = isWatched() && !options.json ? new Progress('turn') : undefined
  const run = await watch(id, { client, options, progress })
  // A message may have answered another workflow's request, whose output can be anything.
  const reply =
    isObject(run.output) && typeof run.output.text === 'string' ? run.output.text : stringifyJson(run.output)
  if (options.json) results.json(run)
  else if (run.status === 'completed' && reply !== progress?.spoken) {
    results.line(reply)
  }
  return conclude(run, options)
}

async function converse(client: Client, conversation: string, options: ChatOptions): Promise<number> {
  await client.catalog.get('roles', options.role ?? 'assistant')
  notes.line(`Ctrl-D leaves. To come back: ${nextCommand(options, 'chat', '--conversation', conversation)}`, 'dim')
  for (let text = await readLine('> '); text !== undefined; text = await readLine('> ')) {
    if (text.trim() === '') continue
    await takeTurn(client, conversation, text, options).catch((thrown) => {
      if (!(thrown instanceof RondoError)) throw thrown
      notes.line(explainRefusal(thrown), 'red')
    })
  }
  return EXIT.ok
}

export async function chat(words: string[], options: ChatOptions): Promise<number> {
  const client = connect(options)
  const conversation = options.conversation ?? `chat-${randomUUID()}`
  if (words.length === 0 && canPrompt()) return converse(client, conversation, options)
  const text = (words.length > 0 ? words.join(' ') : await textOf('-')).trim()
  if (text === '') throw misuse('give a message, as an argument or on standard input')
  return takeTurn(client, conversation, text, options)
}
