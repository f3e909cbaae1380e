import { isObject, type Json, type JsonObject, own } from '../../base/json.ts'

type Control =
  | { kind: 'text'; isLong: boolean }
  | { kind: 'number' }
  | { kind: 'flag' }
  | { kind: 'choice'; options: Json[] }
  | { kind: 'list'; item: Field }
  | { kind: 'map'; members: [name: string, field: Field][] }
  | { kind: 'json' }

/** The control that stands for one part of a JSON Schema. */
export type Field = Control & { isRequired: boolean; title?: string; description?: string; preset?: Json }

// Limits how deeply forms nest, since a schema may refer to itself.
const MAX_DEPTH = 4
const MAX_ONE_LINE = 200
const PROSE = /(^|_)(text|body|diff|content|message|prompt|description|notes?|comments?|feedback|code|goal)$/

const textIn = (value: Json | undefined) => (typeof value === 'string' ? value : undefined)

const branchesOf = ({ anyOf, oneOf, allOf }: JsonObject) => [anyOf ?? [], oneOf ?? [], allOf ?? []].flat()

/** Whether a schema's branches only list required members, and so do not change which controls are needed. */
const onlyRequires = (schema: JsonObject) =>
  branchesOf(schema).every((branch) => isObject(branch) && Object.keys(branch).join() === 'required')

function describe(schema: JsonObject): string | undefined {
  const branches = schema.anyOf ?? schema.oneOf
  if (!Array.isArray(branches) || !onlyRequires(schema)) return textIn(schema.description)
  const choices = branches.map((branch) => [isObject(branch) && branch.required].flat().join(' and '))
  return `${textIn(schema.description) ?? ''} Give ${choices.join(', or ')}.`.trim()
}

function resolve(part: Json | undefined, root: Json | undefined): JsonObject {
  if (!isObject(part)) return {}
  if (typeof part.$ref !== 'string' || !part.$ref.startsWith('#')) return part
  const keys = part.$ref.split('/').slice(1)
  const target = keys.reduce((at, key) => (isObject(at) ? own(at, key) : undefined), root)
  return isObject(target) ? { ...target, ...part } : part
}

export function fieldOf(root: Json | undefined): Field {
  function controlOf(schema: JsonObject, name: string, isRequired: boolean, depth: number): Control {
    if (Array.isArray(schema.enum)) return { kind: 'choice', options: schema.enum }
    if (schema.const !== undefined) return { kind: 'choice', options: [schema.const] }
    const types = [schema.type ?? (schema.properties ? 'object' : [])].flat().filter((type) => type !== 'null')
    if (types.includes('string')) {
      const isProse = PROSE.test(name) || Number(schema.maxLength) > MAX_ONE_LINE
      return { kind: 'text', isLong: isProse || !!textIn(schema.default)?.includes('\n') }
    }
    const type = types.length === 1 ? types[0] : undefined
    if (type === 'number' || type === 'integer') return { kind: 'number' }
    // A checkbox cannot express "not given", so it suits only a boolean that always has a value.
    if (type === 'boolean')
      return isRequired || schema.default !== undefined ? { kind: 'flag' } : { kind: 'choice', options: [true, false] }
    if (depth >= MAX_DEPTH || !onlyRequires(schema)) return { kind: 'json' }
    if (type === 'array' && isObject(schema.items) && !schema.prefixItems)
      return { kind: 'list', item: build(schema.items, '', true, depth + 1) }
    if (type !== 'object' || !isObject(schema.properties)) return { kind: 'json' }
    const required = Array.isArray(schema.required) ? schema.required : []
    const members = Object.entries(schema.properties)
    return {
      kind: 'map',
      members: members.map(([key, member]) => [key, build(member, key, required.includes(key), depth + 1)]),
    }
  }

  function build(part: Json | undefined, name: string, isRequired: boolean, depth: number): Field {
    const schema = resolve(part, root)
    const about = { title: textIn(schema.title), description: describe(schema), preset: schema.default }
    return { ...controlOf(schema, name, isRequired, depth), ...about, isRequired }
  }

  return build(root, 'text', true, 0)
}
