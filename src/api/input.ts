import type * as z from 'zod'
import { Failure, messageOf } from '../base/failure.ts'
import { formatIssue, Report } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { checkSize } from '../base/size.ts'
import { parseShape } from '../graph/shape.ts'

export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: false }).decode(bytes)
  } catch {
    throw new Failure('malformed_request', 'the request body is not UTF-8. Save or send it as UTF-8')
  }
}

/** The content type is not looked at: `curl -d` sends JSON as a form. No body is an empty map. */
export function parseJson(text: string): Json {
  let value: Json
  try {
    value = JSON.parse(text.trim() || '{}')
  } catch (thrown) {
    throw new Failure('malformed_request', `the request body is not valid JSON: ${messageOf(thrown)}`)
  }
  checkSize(value, 'the request body', Number.POSITIVE_INFINITY)
  return value
}

export function validate<T>(schema: z.ZodType<T>, value: unknown): T {
  const report = new Report()
  const { data } = parseShape(schema, value, report)
  if (data !== undefined) return data
  const { errors } = report
  throw new Failure('invalid_request', errors.slice(0, 3).map(formatIssue).join('; '), { details: { errors } })
}
