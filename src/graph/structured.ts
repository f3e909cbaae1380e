import { formatIssue } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import type { JsonSchema, Schema } from './schema.ts'

export const askForJson = (schema: JsonSchema): string =>
  `Give your final answer as one JSON value, with no text around it, that fits this JSON Schema:\n${stringifyJson(schema)}`

/** The JSON in a model's answer, or what is wrong with it. Models often put a code fence or a sentence around it. */
export function readJsonAnswer(text: string, schema: Schema): { value: Json } | { problem: string } {
  const fenced = text.slice(text.indexOf('```'), text.lastIndexOf('```')).replace(/^```\w*/, '')
  const braced = text.slice(text.search(/[[{]/), Math.max(text.lastIndexOf('}'), text.lastIndexOf(']')) + 1)
  for (const candidate of [text, fenced, braced]) {
    let value: Json
    try {
      value = parseJson(candidate)
      checkSize(value, 'the answer')
    } catch {
      continue
    }
    const problems = schema.problems(value)
    return problems.length === 0
      ? { value }
      : { problem: `it does not fit the schema: ${problems.slice(0, 5).map(formatIssue).join(' ')}` }
  }
  return { problem: 'it is not valid JSON' }
}
