import { isObject } from '../base/json.ts'
import type { ToolOffer } from '../engine/dialogue.ts'
import type { JsonSchema } from '../graph/schema.ts'
import { toolInputOf } from '../graph/tool-input.ts'

/** Describes a tool for a model. An input with a list of types is wrapped, so that the model can give any of them. */
export function offerOf(
  name: string,
  description: string | undefined,
  source: JsonSchema | undefined,
): { offer: ToolOffer; isWrapped: boolean } {
  const { isWrapped, ...shown } = toolInputOf(source, description, isObject(source) && Array.isArray(source.type))
  return { offer: { name, ...shown }, isWrapped }
}
