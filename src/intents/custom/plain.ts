import { Failure, messageOf } from '../../base/failure.ts'
import { isObject, type Json } from '../../base/json.ts'
import { copyAsJson, stringifyJson } from '../../base/json-text.ts'
import { checkSize } from '../../base/size.ts'

/** `JSON.stringify` would turn these into null or `{}`, or drop them, without a word. */
function refuseLossy(key: string, value: unknown): unknown {
  const isLossy =
    typeof value === 'object'
      ? value !== null && !Array.isArray(value) && !isObject(value)
      : typeof value === 'number'
        ? !Number.isFinite(value)
        : !['string', 'boolean', 'undefined'].includes(typeof value)
  if (!isLossy) return value
  const kind = typeof value === 'number' ? value : `a ${Object(value).constructor?.name ?? typeof value}`
  throw new Error(`${key === '' ? 'it' : stringifyJson(key)} is ${kind}`)
}

/** A JSON copy of what user code made, without its undefined members. Throws a `Failure` if there can be none. */
export function plainCopy(value: unknown, what: string, maxBytes: number): Json {
  let copy: Json
  try {
    if (value === undefined) throw new Error('it is undefined')
    copy = copyAsJson(value, refuseLossy)
  } catch (thrown) {
    throw new Failure('not_json', `${what} is not JSON: ${messageOf(thrown)}`)
  }
  checkSize(copy, what, maxBytes)
  return copy
}
