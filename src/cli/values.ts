import { readFile } from 'node:fs/promises'
import { text as readAll } from 'node:stream/consumers'
import { messageOf } from '../base/failure.ts'
import { formatIssue } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { parseJson } from '../base/json-text.ts'
import { readSource } from '../graph/source.ts'
import { misuse } from './terminal.ts'

/** The text of an argument, where `-` stands for standard input and `@path` for a file. */
export async function textOf(argument: string): Promise<string> {
  if (argument === '-') return readAll(process.stdin)
  return argument.startsWith('@') ? new TextDecoder().decode(await readFile(argument.slice(1))) : argument
}

/** Only a file named as YAML is read so. YAML would take most mistyped JSON for something else. */
export async function jsonOf(argument: string, what: string): Promise<Json> {
  const text = await textOf(argument)
  if (/^@.*\.ya?ml$/i.test(argument)) {
    const read = readSource(text)
    if (read.ok) return read.value.value
    throw misuse(
      `${what} is not YAML: ${read.errors.map((issue) => `line ${issue.line ?? 1}: ${formatIssue(issue)}`).join('; ')}`,
    )
  }
  try {
    return parseJson(text)
  } catch (thrown) {
    throw misuse(`${what} is not JSON: ${messageOf(thrown)}. Text needs its own quotes, as in '"yes"'; a file is @path`)
  }
}
