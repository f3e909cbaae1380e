import type { Untyped } from '../../support/client.ts'

/**
 * The keys and fixed values that a JSON Schema names, as paths such as `edges[].to` or `status=failed`. They do not
 * depend on how the schema is split into `$ref`s. With `byType`, a path also says which `type` of node has the key.
 */
export function keysOf(schema: Untyped, { document = schema, byType = false } = {}): string[] {
  const keys = new Set<string>()

  function visit(part: Untyped, parent: string, refs: string[]) {
    if (typeof part !== 'object' || part === null) return
    const { $ref, properties = {}, anyOf = [], oneOf = [], allOf = [] } = part
    if ($ref && !refs.includes($ref)) visit(resolve(document, $ref), parent, [...refs, $ref])
    const path = byType && properties.type?.const ? `${parent}(${properties.type.const})` : parent
    for (const value of part.enum ?? ('const' in part ? [part.const] : [])) keys.add(`${path}=${value}`)
    for (const [name, property] of Object.entries(properties)) {
      const key = path ? `${path}.${name}` : name
      keys.add(key)
      visit(property, key, refs)
    }
    visit(part.items, `${path}[]`, refs)
    visit(part.additionalProperties, `${path}.*`, refs)
    for (const other of [...anyOf, ...oneOf, ...allOf, part.then, part.else]) visit(other, path, refs)
  }

  visit(schema, '', [])
  return [...keys]
}

const resolve = (document: Untyped, ref: string) =>
  ref
    .split('/')
    .slice(1)
    .reduce((part, key) => part[key], document)
