import { isObject, type Json, type JsonObject, own } from '../../base/json.ts'
import { canShow, draftOf, readDraft } from './draft.ts'

type Control =
  | { kind: 'text'; isLong: boolean; format?: string }
  | { kind: 'number' }
  | { kind: 'flag' }
  | { kind: 'choice'; options: Json[] }
  | { kind: 'list'; item: Field }
  | { kind: 'map'; members: [name: string, field: Field][] }
  | { kind: 'json' }

/** What a field stands for when it is left blank. */
type Blank = 'absent' | 'null' | 'empty text' | 'fault'

/** The control that stands for one part of a JSON Schema. */
export type Field = Control & {
  blank: Blank
  /** Set for a group whose controls always show some value. To be left blank, it is taken off the screen. */
  folds?: boolean
  title?: string
  description?: string
  preset?: Json
}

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

const typesOf = (schema: JsonObject) => [schema.type ?? (schema.properties ? 'object' : [])].flat()

/** A field with a default is never left out, since the server would put the default in its place. */
function blankOf({ kind }: Control, schema: JsonObject, isRequired: boolean): Blank {
  if (!isRequired && schema.default === undefined) return 'absent'
  const canBeNull = typesOf(schema).includes('null') && kind !== 'choice' && kind !== 'json'
  if (canBeNull && schema.default !== '') return 'null'
  return kind === 'text' && schema.default !== undefined ? 'empty text' : 'fault'
}

function folds(field: Field): boolean {
  if (field.blank === 'null') return field.kind === 'map' || field.kind === 'list'
  if (field.blank !== 'absent' || field.kind !== 'map') return false
  return field.members.some(([, member]) => readDraft(member, draftOf(member)) !== undefined)
}

export function fieldOf(root: Json | undefined): Field {
  function controlOf(schema: JsonObject, name: string, isRequired: boolean, depth: number): Control {
    if (Array.isArray(schema.enum)) return { kind: 'choice', options: schema.enum }
    if (schema.const !== undefined) return { kind: 'choice', options: [schema.const] }
    const types = typesOf(schema).filter((type) => type !== 'null')
    // Where numbers or booleans are allowed too, only JSON tells 5 from "5".
    if (types.includes('string') && types.every((type) => ['string', 'object', 'array'].includes(String(type)))) {
      const isLong = PROSE.test(name) || Number(schema.maxLength) > MAX_ONE_LINE
      return { kind: 'text', isLong, format: textIn(schema.format) }
    }
    const type = types.length === 1 ? types[0] : undefined
    if (type === 'number' || type === 'integer') return { kind: 'number' }
    if (type === 'boolean') {
      if (typesOf(schema).includes('null')) return { kind: 'choice', options: [true, false, null] }
      // A checkbox cannot express "not given", so it suits only a boolean that always has a value.
      return isRequired || schema.default !== undefined ? { kind: 'flag' } : { kind: 'choice', options: [true, false] }
    }
    if (depth >= MAX_DEPTH || !onlyRequires(schema)) return { kind: 'json' }
    if (type === 'array' && isObject(schema.items) && !schema.prefixItems)
      return { kind: 'list', item: build(schema.items, '', true, depth + 1) }
    const { properties } = schema
    if (type !== 'object' || !isObject(properties)) return { kind: 'json' }
    const required = Array.isArray(schema.required) ? schema.required.map(String) : []
    const keys = [...new Set([...Object.keys(properties), ...required])]
    return {
      kind: 'map',
      members: keys.map((key) => [key, build(own(properties, key), key, required.includes(key), depth + 1)]),
    }
  }

  function build(part: Json | undefined, name: string, isRequired: boolean, depth: number): Field {
    const schema = resolve(part, root)
    const about = { title: textIn(schema.title), description: describe(schema), preset: schema.default }
    function fieldWith(control: Control): Field {
      const field = { ...control, ...about, blank: blankOf(control, schema, isRequired) }
      return { ...field, folds: folds(field) }
    }
    const field = fieldWith(controlOf(schema, name, isRequired, depth))
    return canShow(field, field.preset) ? field : fieldWith({ kind: 'json' })
  }

  return build(root, 'text', true, 0)
}
