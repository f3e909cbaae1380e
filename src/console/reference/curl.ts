import type { Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import type { Endpoint, Schema } from './document.ts'

function sampleOf(schema: Schema, name: string): Json {
  if (schema.enum) return schema.enum[0] ?? null
  if (schema.type === 'integer' || schema.type === 'number') return 1
  if (schema.type !== 'object') return `<${name}>`
  const required = schema.required ?? schema.oneOf?.[0]?.required ?? []
  return Object.fromEntries(required.map((key) => [key, sampleOf(schema.properties?.[key] ?? {}, key)]))
}

/** A curl command with only what the endpoint requires. */
export function curlFor({ method, path, security, requestBody }: Endpoint, origin: string): string {
  const { 'application/yaml': yaml, 'application/json': json } = requestBody?.content ?? {}
  const file = requestBody?.content['*/*'] && "-H 'Content-Type: <type>' --data-binary @<file>"
  const body = yaml ? '--data-binary @definition.yaml' : json && `-d '${stringifyJson(sampleOf(json.schema, 'body'))}'`
  return [
    `curl ${method === 'GET' ? '' : `-X ${method} `}'${origin}${path.replace(/\{(\w+)\}/g, '<$1>')}'`,
    !security && '-H "Authorization: Bearer $KEY"',
    file ?? body,
  ]
    .filter(Boolean)
    .join(' \\\n  ')
}
