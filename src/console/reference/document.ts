import type { Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'

// The parts of OpenAPI 3.1 that Rondo's own document uses.

export interface Schema {
  $ref?: string
  type?: string | string[]
  format?: string
  description?: string
  enum?: Json[]
  const?: Json
  default?: Json
  maximum?: number
  maxLength?: number
  required?: string[]
  properties?: Record<string, Schema>
  items?: Schema
  anyOf?: Schema[]
  oneOf?: Schema[]
}

export type Content = Record<string, { schema: Schema }>

export interface Operation {
  operationId: string
  summary: string
  description?: string
  tags: string[]
  security?: unknown[]
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[]
  requestBody?: { description?: string; content: Content }
  responses: Record<string, { description: string; content?: Content }>
}

export interface OpenApi {
  info: { description: string }
  paths: Record<string, Record<string, Operation>>
  components: { schemas: Record<string, Schema> }
}

export type Endpoint = Operation & { method: string; path: string }

export async function readOpenApi(): Promise<OpenApi> {
  const response = await fetch('/openapi.json')
  if (!response.ok) throw new Error(`/openapi.json answered ${response.status}`)
  return response.json()
}

export function endpointsOf({ paths }: OpenApi): Endpoint[] {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
  )
}

export const nameOf = ({ $ref }: Schema) => $ref?.split('/').at(-1)

export function typeOf(schema: Schema): string {
  const choices = schema.const === undefined ? schema.enum : [schema.const]
  if (choices) return choices.map((choice) => stringifyJson(choice)).join(' | ')
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' | ')
  if (schema.items) return `list of ${typeOf(schema.items)}`
  return nameOf(schema) ?? schema.format ?? [schema.type ?? 'any'].flat().join(' | ')
}

/** The object schema whose members are to be listed: the schema itself, or one in its `$ref`, `items` or `anyOf`. */
export function objectSchemaIn(schema: Schema, named: Record<string, Schema>): Schema | undefined {
  if (schema.properties) return schema
  const inner = [named[nameOf(schema) ?? ''], schema.items, ...(schema.anyOf ?? [])]
  return inner.map((part) => part && objectSchemaIn(part, named)).find(Boolean)
}
