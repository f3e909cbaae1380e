import { isObject, type JsonObject } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { ToolOffer } from '../engine/dialogue.ts'
import type { JsonSchema } from '../graph/schema.ts'

const COMBINATORS = ['anyOf', 'oneOf', 'allOf']
const NOT_AT_TOP = [...COMBINATORS, 'not', 'enum']

/**
 * Describes a tool for a model. Providers want a plain map of arguments, so any other input is wrapped, and keywords
 * that they refuse at the top of a schema move to the description. Arguments are still checked against the original.
 */
export function offerOf(
  name: string,
  description: string | undefined,
  source: JsonSchema | undefined,
): { offer: ToolOffer; isWrapped: boolean } {
  const schema = isObject(source) ? source : {}
  if (schema.type !== undefined && schema.type !== 'object') {
    const { $defs, ...inner } = schema
    const input = { type: 'object', required: ['input'], properties: { input: inner }, ...($defs && { $defs }) }
    return { offer: { name, description, input }, isWrapped: true }
  }
  const { rules, plain = [] } = Object.groupBy(Object.entries(schema), ([key]) =>
    NOT_AT_TOP.includes(key) ? 'rules' : 'plain',
  )
  const properties: JsonObject = Object.fromEntries(
    [...COMBINATORS.flatMap((key) => schema[key] ?? []), schema].flatMap((part) =>
      isObject(part) && isObject(part.properties) ? Object.entries(part.properties) : [],
    ),
  )
  const note = rules && `The arguments must also fit ${stringifyJson(Object.fromEntries(rules))}`
  return {
    offer: {
      name,
      description: note ? `${description ?? ''}\n${note}`.trim() : description,
      input: { type: 'object', ...Object.fromEntries(plain), properties },
    },
    isWrapped: false,
  }
}
