import { isObject, type Json } from '../base/json.ts'
import { parseJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import { compileSchema, type JsonSchema } from '../graph/schema.ts'

const YES =
  'yes y yeah yep yup ok okay sure approve approved confirm confirmed accept accepted agreed allow proceed ahead lgtm true'.split(
    ' ',
  )
const NO = "no n nope reject rejected decline declined deny denied false don't".split(' ')
const FILLER = 'please thanks thank you i it that this them go do and the'.split(' ')

/** Yes or no only if the message says nothing else: "yes, but change the date" is neither. */
function decisionIn(text: string): boolean | undefined {
  if (text.length > 80) return undefined
  const plain = text
    .toLowerCase()
    .replaceAll('’', "'")
    .replace(/\b(do not|dont)\b/g, "don't")
  if (/\?|\b(do|don't) (i|you)\b/.test(plain)) return undefined
  const words = plain.replace(/\b(looks good|do it)\b/g, 'yes').split(/[\s,.!]+/)
  const telling = words.filter((word) => word && !FILLER.includes(word))
  // "OK, thanks" acknowledges a message, and decides nothing.
  const isThanks = /\bthank/.test(plain) && telling.every((word) => word === 'ok' || word === 'okay')
  if (telling.length === 0 || isThanks) return undefined
  if (telling.every((word) => YES.includes(word))) return true
  // What follows "don't" is what is refused: "no, don't approve" is a no, and "don't reject" is not.
  const end = telling.indexOf("don't") + 1 || telling.length
  const [refusal, refused] = [telling.slice(0, end), telling.slice(end)]
  return refusal.every((word) => NO.includes(word)) && refused.every((word) => YES.includes(word)) ? false : undefined
}

function asJson(text: string): Json[] {
  try {
    const value: Json = parseJson(text)
    checkSize(value, 'the answer')
    return [value]
  } catch {
    return []
  }
}

/** The values that a message could stand for, likeliest first. */
function readings(text: string, schema: JsonSchema): Json[] {
  const { enum: choices, required, properties } = isObject(schema) ? schema : ({} as Record<string, Json>)
  const bare = text.replace(/[.!]$/, '').toLowerCase()
  const named = Array.isArray(choices)
    ? choices.filter((choice) => typeof choice === 'string' && choice.toLowerCase() === bare)
    : []
  const decision = decisionIn(text)
  const own = [...named, text, ...asJson(text), ...(decision === undefined ? [] : [decision])]

  const [key, ...others] = Array.isArray(required) ? required : Object.keys(isObject(properties) ? properties : {})
  const inner = typeof key === 'string' && others.length === 0 && isObject(properties) ? properties[key] : undefined
  // Fill an object's single field only if it is an enum or a boolean. A free-text field would accept any message, even
  // one that is not meant as an answer.
  if (typeof key !== 'string' || !isObject(inner) || !(inner.enum || inner.type === 'boolean')) return own
  return [...own, ...readings(text, inner).map((value) => ({ [key]: value }))]
}

const KEYWORDS_OF = {
  object: ['properties', 'required'],
  array: ['items', 'prefixItems'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'],
}

/** Without a `type`, any text is valid against a schema that only speaks of fields, items or bounds. */
function withImpliedType(schema: JsonSchema): JsonSchema {
  if (!isObject(schema) || schema.type !== undefined) return schema
  const [type] = Object.entries(KEYWORDS_OF).find(([, keywords]) => keywords.some((key) => key in schema)) ?? []
  return type ? { ...schema, type } : schema
}

/** Reads a chat message as the answer to a request, if it clearly fits the schema. No model is involved. */
export function answerIn(message: string, schema: JsonSchema = true): { value: Json } | undefined {
  const compiled = compileSchema(withImpliedType(schema))
  const value = readings(message.trim(), schema).find((reading) => compiled.problems(reading).length === 0)
  return value === undefined ? undefined : { value }
}
