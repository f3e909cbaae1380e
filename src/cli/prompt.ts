import { createInterface } from 'node:readline'
import { formatIssue } from '../base/issue.ts'
import { isObject, type Json, type JsonObject, toText } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { compileSchema } from '../graph/schema.ts'
import { clean, EXIT, notes, oneLine, Stop } from './terminal.ts'

// Lines that were pasted together arrive together, and are kept for the questions that follow.
const typedAhead: string[] = []

/** One line from the terminal, or `undefined` at Ctrl-D. */
export function readLine(label: string): Promise<string | undefined> {
  if (typedAhead.length > 0) return Promise.resolve(typedAhead.shift())
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: clean(label) })
  return new Promise((resolve, reject) => {
    lines.on('line', (line) => {
      if (typedAhead.push(line) === 1) queueMicrotask(() => lines.close())
    })
    lines.on('SIGINT', () => {
      reject(new Stop(EXIT.interrupted, 'interrupted', 'interrupted'))
      lines.close()
    })
    lines.on('close', () => {
      if (typedAhead.length === 0) notes.line('')
      resolve(typedAhead.shift())
    })
    lines.prompt()
  })
}

/** The person pressed Ctrl-D. */
export class Unanswered extends Error {}

type Reader = { hint: string; read(text: string): Json | undefined }

function parsed(text: string): Json | undefined {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

function readerFor({ type, enum: choices }: JsonObject): Reader {
  if (Array.isArray(choices)) {
    const find = (text: string, fold: (text: string) => string) =>
      choices.findIndex((choice) => fold(toText(choice)) === fold(text))
    const read = (text: string) =>
      choices[[find(text, String), find(text, (word) => word.toLowerCase())].find((at) => at >= 0) ?? -1]
    return { hint: choices.map(toText).join(' / '), read }
  }
  if (type === 'boolean')
    return {
      hint: 'y/n',
      read: (text) => (/^(y|yes|true)$/i.test(text) ? true : /^(n|no|false)$/i.test(text) ? false : undefined),
    }
  if (type === 'string') return { hint: 'text', read: String }
  if (type === 'number' || type === 'integer') return { hint: type, read: parsed }
  if (type === 'array' || type === 'object') return { hint: `JSON ${type}`, read: parsed }
  return { hint: 'text or JSON', read: (text) => (parsed(text) === undefined ? text : parsed(text)) }
}

/** A field's schema may refer to parts of the whole one. The server has the last word in any case. */
const problemsOf = (schema: JsonObject, value: Json): string[] =>
  stringifyJson(schema).includes('"$ref"') ? [] : compileSchema(schema).problems(value).map(formatIssue)

async function askOne(label: string, schema: JsonObject, isOptional: boolean): Promise<Json | undefined> {
  const { hint, read } = readerFor(schema)
  const preset = schema.default === undefined ? (isOptional ? ', optional' : '') : `, default ${toText(schema.default)}`
  if (typeof schema.description === 'string') notes.line(schema.description, 'dim')
  for (;;) {
    const text = (await readLine(`${label} (${oneLine(hint + preset, 200)}): `))?.trim()
    if (text === undefined) throw new Unanswered()
    if (text === '' && preset) return schema.default
    const value = text === '' ? undefined : read(text)
    const problems = value === undefined ? [`expected ${hint}`] : problemsOf(schema, value)
    if (problems.length === 0) return value
    notes.line(problems.join('\n'), 'red')
  }
}

/** Asks for a value that fits a JSON Schema: an object field by field, and anything else in one line. */
export async function askFor(
  schema: Json | undefined,
  path: string[] = [],
  isOptional = false,
): Promise<Json | undefined> {
  const shape = isObject(schema) ? schema : {}
  const fields = isObject(shape.properties) && !isOptional ? Object.entries(shape.properties) : []
  if (fields.length === 0) return askOne(oneLine(path.join('.')) || 'answer', shape, isOptional)
  const required = Array.isArray(shape.required) ? shape.required : []
  const entries: [string, Json][] = []
  for (const [name, field] of fields) {
    const value = await askFor(field, [...path, name], !required.includes(name))
    if (value !== undefined) entries.push([name, value])
  }
  return Object.fromEntries(entries)
}
