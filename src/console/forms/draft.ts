import { messageOf } from '../../base/failure.ts'
import { numberFrom } from '../../base/integers.ts'
import { formatPath, type Issue, type Path } from '../../base/issue.ts'
import { isObject, type Json, own } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import type { Field } from './field.ts'

/** What has been typed, which may not be a value yet. A list or a map has one draft for each item or member. */
export type Draft = string | Draft[]

export const partsOf = (draft: Draft | undefined): Draft[] => (Array.isArray(draft) ? draft : [])

export function draftOf(field: Field, value: Json | undefined = field.preset): Draft {
  switch (field.kind) {
    case 'map':
      return field.members.map(([name, member]) => draftOf(member, isObject(value) ? own(value, name) : undefined))
    case 'list':
      if (Array.isArray(value)) return value.map((item) => draftOf(field.item, item))
      return field.isRequired ? [draftOf(field.item)] : []
    case 'text':
      return typeof value === 'string' ? value : ''
    case 'flag':
      return String(value === true)
    default:
      return value === undefined ? '' : stringifyJson(value, null, field.kind === 'json' ? 2 : 0)
  }
}

function isUntouched(field: Field, draft: Draft) {
  return field.preset === undefined && stringifyJson(draft) === stringifyJson(draftOf(field))
}

/** The value of a draft, or undefined if it was left out. What cannot be read is added to `issues`. */
export function readDraft(field: Field, draft: Draft, at: Path, issues: Issue[]): Json | undefined {
  const fault = (message: string) => void issues.push({ path: formatPath(at), message })
  const isGroup = field.kind === 'map' || field.kind === 'list'
  if (isGroup && !field.isRequired && isUntouched(field, draft)) return undefined
  if (field.kind === 'list')
    return partsOf(draft).map((item, index) => readDraft(field.item, item, [...at, index], issues) ?? null)
  if (field.kind === 'map') {
    const members = field.members.flatMap(([name, member], index) => {
      const value = readDraft(member, partsOf(draft)[index] ?? '', [...at, name], issues)
      return value === undefined ? [] : [[name, value] as const]
    })
    return Object.fromEntries(members)
  }
  const text = field.kind === 'text' ? String(draft) : String(draft).trim()
  if (text === '') return field.isRequired ? fault('This is required.') : undefined
  if (field.kind === 'text') return text
  if (field.kind === 'number') return Number.isFinite(Number(text)) ? numberFrom(text) : fault('Enter a number.')
  try {
    return parseJson(text) as Json
  } catch (thrown) {
    return fault(`This is not JSON: ${messageOf(thrown)}`)
  }
}
