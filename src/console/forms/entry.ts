import { messageOf } from '../../base/failure.ts'
import type { Issue, Path } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import type { Schema } from '../../graph/schema.ts'
import { canShow, type Draft, draftOf, partsBeyond, readDraft } from './draft.ts'
import type { Field } from './field.ts'
import { inPlainWords } from './sentences.ts'

/** All that a form holds. While `isJson`, the draft is of `AS_JSON` and not of the schema's own field. */
export type Entry = { isJson: boolean; draft: Draft }

export const AS_JSON: Field = { kind: 'json', blank: 'fault' }

export const jsonEntry = (value: Json | undefined): Entry => ({ isJson: true, draft: draftOf(AS_JSON, value) })

/** Shows the value in the field's controls, or as JSON if they would lose a part of it. */
export const entryOf = (field: Field, value: Json | undefined): Entry =>
  canShow(field, value) ? { isJson: false, draft: draftOf(field, value) } : jsonEntry(value)

export const typedIn = (field: Field, { isJson, draft }: Entry, issues?: Issue[]): Json | undefined =>
  readDraft(isJson ? AS_JSON : field, draft, issues)

export interface Reading {
  /** What to send, if there are no issues. It has all its defaults, so it is the same whether or not the server adds them. */
  value?: Json
  /** The defaults in `value` that no control shows. */
  added: [Path, Json][]
  issues: Issue[]
}

export const isWithin = (path: string, outer: string): boolean =>
  outer === '' || path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`)

export function readEntry(field: Field, entry: Entry, schema: Schema): Reading {
  const unreadable: Issue[] = []
  const typed = typedIn(field, entry, unreadable)
  if (typed === undefined) return { added: [], issues: unreadable }
  try {
    const value = schema.withDefaults(typed)
    // A blank item is not in its list, which puts the paths of those after it out by one.
    const doubtful = unreadable.map(({ path }) => path.replace(/\[\d+\]$/, ''))
    const problems = inPlainWords(schema.problems(value)).filter(
      ({ path }) => !doubtful.some((outer) => isWithin(path, outer)),
    )
    return { value, added: partsBeyond(value, typed), issues: [...unreadable, ...problems] }
  } catch (thrown) {
    return { added: [], issues: inPlainWords([{ path: '', message: messageOf(thrown) }]) }
  }
}
