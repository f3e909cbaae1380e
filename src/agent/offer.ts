import { isObject } from '../base/json.ts'
import type { ToolOffer } from '../engine/dialogue.ts'
import type { JsonSchema } from '../graph/schema.ts'
import { toolInputOf } from '../graph/tool-input.ts'

type Offered = { offer: ToolOffer; isWrapped: boolean }

// Each step of an agent lists all its tools, so the latest offer of each schema is kept.
const latest = new WeakMap<object, { description: string | undefined; offered: Offered }>()

/** Describes a tool for a model. An input with a list of types is wrapped, so that the model can give any of them. */
export function offerOf(name: string, description: string | undefined, source: JsonSchema | undefined): Offered {
  const known = isObject(source) ? latest.get(source) : undefined
  if (known?.offered.offer.name === name && known.description === description) return known.offered
  const { isWrapped, ...shown } = toolInputOf(source, description, isObject(source) && Array.isArray(source.type))
  const offered = { offer: { name, ...shown }, isWrapped }
  if (isObject(source)) latest.set(source, { description, offered })
  return offered
}
