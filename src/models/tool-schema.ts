import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider'
import { isObject, type Json, type JsonObject, withBareDigits } from '../base/json.ts'
import type { ToolOffer } from '../engine/dialogue.ts'

// Providers refuse the whole request if a schema has one of these keywords at its top level.

const REFUSED_AT_TOP = ['anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const']

export const isPlainMap = (schema: Json | undefined): schema is JsonObject =>
  isObject(schema) && schema.type === 'object' && !REFUSED_AT_TOP.some((key) => key in schema)

/** Adds `items` to each array schema that lacks it, because OpenAI requires it. */
function withItems(value: Json): Json {
  if (Array.isArray(value)) return value.map(withItems)
  if (!isObject(value)) return value
  const copy = Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withItems(member)]))
  return [value.type].flat().includes('array') ? { items: {}, ...copy } : copy
}

/** A schema as providers take it, for a tool's arguments or for an answer. */
export const toProviderSchema = (schema: Json) => withBareDigits(withItems(schema)) as object

export const toFunctionTool = ({ name, description, input }: ToolOffer): LanguageModelV4FunctionTool => ({
  type: 'function',
  name,
  description,
  inputSchema: toProviderSchema(input),
})
