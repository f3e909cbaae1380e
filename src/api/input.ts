import { Failure, messageOf } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { parseJson } from '../base/json-text.ts'
import { checkParsed } from '../base/size.ts'

export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: false }).decode(bytes)
  } catch {
    throw new Failure('malformed_request', 'the request body is not UTF-8. Save or send it as UTF-8')
  }
}

/** The content type is not looked at: `curl -d` sends JSON as a form. No body is an empty map. */
export function parseBody(text: string): Json {
  let value: Json
  try {
    value = parseJson(text.trim() || '{}')
  } catch (thrown) {
    throw new Failure('malformed_request', `the request body is not valid JSON: ${messageOf(thrown)}`)
  }
  checkParsed(value)
  return value
}
