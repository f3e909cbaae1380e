import { Failure } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { exceeded, formatCount } from '../base/limits.ts'
import { parseContentType } from '../platform/media-type.ts'
import { decodeText, parseBody } from './input.ts'

type Field = [name: string, value: Json]

const MAX_FIELDS = 10_000

// A form is told by its shape, which no JSON has, because `curl -d` labels JSON as a form too.
const FORM_START = /^[^\s"=<[{][^\s"=]*=/

function checkCount(fields: number) {
  if (fields > MAX_FIELDS)
    throw exceeded('form_fields', MAX_FIELDS, `the form has more than ${formatCount(MAX_FIELDS)} fields`)
}

/** GitHub and Slack send their JSON as the field `payload`. A mere number or word there counts only if it comes first. */
function payloadOf(fields: Field[]): Json | undefined {
  const at = fields.findIndex(([name]) => name === 'payload')
  const text = fields[at]?.[1]
  if (typeof text !== 'string' || (at > 0 && !/^\s*[[{]/.test(text))) return undefined
  try {
    return parseBody(text)
  } catch (thrown) {
    if (thrown instanceof Failure && thrown.error.code === 'malformed_request') return undefined
    throw thrown
  }
}

/** A field that is repeated gives a list. */
function bodyOf(fields: Field[]): Json {
  const payload = payloadOf(fields)
  if (payload !== undefined) return payload
  const byName = [...Map.groupBy(fields, ([name]) => name)]
  return Object.fromEntries(
    byName.map(([name, group]) => [name, group.length > 1 ? group.map(([, value]) => value) : (group[0]?.[1] ?? '')]),
  )
}

async function multipartFields(bytes: Buffer, contentType: string): Promise<Field[]> {
  const form = await new Response(bytes, { headers: { 'content-type': contentType } }).formData().catch(() => {
    throw new Failure('malformed_request', 'the request body is not a valid multipart form')
  })
  const fields = [...form]
  checkCount(fields.length)
  return fields.map(([name, value]) => [
    name,
    typeof value === 'string' ? value : { name: value.name, type: value.type, size: value.size },
  ])
}

/** What a trigger's expressions read as `body`: JSON, the JSON in a form's `payload`, or a form's fields. */
export async function parseDelivery(bytes: Buffer, contentType = ''): Promise<Json> {
  if (
    parseContentType(contentType).mediaType === 'multipart/form-data' &&
    !/^\s*[[{]/.test(bytes.toString('latin1', 0, 64))
  )
    return bodyOf(await multipartFields(bytes, contentType))
  const text = decodeText(bytes)
  if (!FORM_START.test(text)) return parseBody(text)
  checkCount(text.split('&', MAX_FIELDS + 1).length)
  return bodyOf([...new URLSearchParams(text)])
}
