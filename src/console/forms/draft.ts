import { numberFrom } from '../../base/integers.ts'
import { formatPath, type Issue, type Path } from '../../base/issue.ts'
import { canonical, isObject, type Json, own } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import type { Field } from './field.ts'
import { chooseOneOf, REQUIRED } from './sentences.ts'

/**
 * What has been typed, which may not be a value yet. A list or a map has one draft for each item or member, or is ''
 * while it is folded away.
 */
export type Draft = string | Draft[]

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i
const STRINGS_AND_NUMBERS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

export const partsOf = (draft: Draft | undefined): Draft[] => (Array.isArray(draft) ? draft : [])

/** The draft that shows a value, as far as the field can. See `canShow`. */
export function draftOf(field: Field, value: Json | undefined = field.preset): Draft {
  if (field.folds && (value ?? null) === null) return ''
  switch (field.kind) {
    case 'map':
      return field.members.map(([name, member]) => draftOf(member, isObject(value) ? own(value, name) : undefined))
    case 'list':
      if (Array.isArray(value)) return value.map((item) => draftOf(field.item, item))
      return field.blank === 'fault' ? [draftOf(field.item)] : []
    case 'text':
      return typeof value === 'string' ? value : ''
    case 'flag':
      return String(value === true)
    case 'choice': {
      const option = field.options.find((option) => value !== undefined && canonical(option) === canonical(value))
      return option === undefined ? '' : stringifyJson(option)
    }
    case 'number':
      return (value ?? null) === null ? '' : stringifyJson(value)
    case 'json':
      return value === undefined ? '' : stringifyJson(value, null, 2)
  }
}

const significantDigits = (text: string) => /[1-9](\d*[1-9])?/.exec(text.replace(/e.*|\D/gi, ''))?.[0]

/** Whether reading this number would change it. */
const isRounded = (text: string) => significantDigits(text) !== significantDigits(String(numberFrom(text)))

/** The value of a number or of JSON, or what is wrong with the text. */
function parse(kind: Field['kind'], text: string): { value: Json } | { fault: string } {
  const tooLong = (number: string) => ({ fault: `${number} cannot be kept exactly. Use fewer digits.` })
  if (kind === 'number') {
    if (!DECIMAL.test(text)) return { fault: 'Enter a number, such as 1250 or 12.5.' }
    return isRounded(text) ? tooLong(text) : { value: numberFrom(text) }
  }
  try {
    const value = parseJson<Json>(text)
    const rounded = text.match(STRINGS_AND_NUMBERS)?.find((token) => token[0] !== '"' && isRounded(token))
    return rounded ? tooLong(rounded) : { value }
  } catch (thrown) {
    const line = /line (\d+)/.exec(String(thrown))?.[1]
    return { fault: `Enter JSON, such as "text", 5 or {"a": 1}.${line ? ` Check line ${line}.` : ''}` }
  }
}

/**
 * The value of a draft, or undefined if it was left out. What is missing or cannot be read is added to `issues`. Text
 * that cannot be read stays in the value as text, so that it is not lost.
 */
export function readDraft(field: Field, draft: Draft, issues: Issue[] = [], at: Path = []): Json | undefined {
  if (field.folds && draft === '') return field.blank === 'null' ? null : undefined
  if (field.kind === 'list' || field.kind === 'map') {
    const inner: Issue[] = []
    const members = membersOf(field, draft).flatMap(([key, member], index) => {
      const value = readDraft(member, partsOf(draft)[index] ?? '', inner, [...at, key])
      return value === undefined ? [] : [[key, value] as const]
    })
    const isEmpty = (field.kind === 'list' ? draft : members).length === 0
    if (isEmpty && field.blank === 'absent' && !field.folds) return undefined
    issues.push(...inner)
    return field.kind === 'list' ? members.map(([, value]) => value) : Object.fromEntries(members)
  }
  const fault = (message: string) => void issues.push({ path: formatPath(at), message })
  const text = field.kind === 'text' ? String(draft) : String(draft).trim()
  if (text === '') {
    if (field.blank === 'fault') return fault(field.kind === 'choice' ? chooseOneOf(field.options) : REQUIRED)
    return { absent: undefined, null: null, 'empty text': '' }[field.blank]
  }
  if (field.kind === 'text') return text
  const read = parse(field.kind, text)
  if ('value' in read) return read.value
  fault(read.fault)
  return text
}

/** The fields inside a group, in the order of its draft's parts. */
export function membersOf(field: Field, draft: Draft): [key: string | number, field: Field][] {
  if (field.kind === 'list') return partsOf(draft).map((_, index) => [index, field.item])
  return field.kind === 'map' && draft !== '' ? field.members : []
}

/** The parts of `value` that `other` lacks, or has otherwise. */
export function partsBeyond(value: Json | undefined, other: Json | undefined, at: Path = []): [Path, Json][] {
  if (value === undefined) return []
  if (Array.isArray(value) && Array.isArray(other))
    return value.flatMap((item, index) => partsBeyond(item, other[index], [...at, index]))
  if (isObject(value) && isObject(other))
    return Object.entries(value).flatMap(([key, member]) => partsBeyond(member, own(other, key), [...at, key]))
  return other !== undefined && canonical(value) === canonical(other) ? [] : [[at, value]]
}

/** Whether the field's controls can hold all of a value. */
export const canShow = (field: Field, value: Json | undefined): boolean =>
  value === undefined || partsBeyond(value, readDraft(field, draftOf(field, value))).length === 0
