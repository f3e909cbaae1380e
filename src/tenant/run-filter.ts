import * as z from 'zod'
import { parseTimeMs } from '../base/duration.ts'
import { LIMITS } from '../base/limits.ts'
import { STATUSES } from '../engine/records.ts'
import { labelName, labelValue } from '../graph/labels.ts'

// The longest id of a run.
const MAX_ID_LENGTH = 1400

/** A date stands for its first moment in UTC. */
export const parseMomentMs = (text: string): number | undefined =>
  parseTimeMs(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00Z` : text)

export const moment = z
  .string()
  .refine(
    (text) => parseMomentMs(text) !== undefined,
    'write a date such as 2030-01-31, or a time with its offset such as 2030-01-31T09:00:00Z. In a URL, write + as %2B',
  )

/** A check for an object's schema, that the moment in its member `end` is later than the one in `start`. */
export const checkPeriod =
  <Name extends string>(start: Name, end: Name) =>
  (given: { [Member in Name]?: string }, issues: z.RefinementCtx): void => {
    const [from, to] = [start, end].map((name) => parseMomentMs(given[name] ?? ''))
    if (from !== undefined && to !== undefined && to <= from)
      issues.addIssue({
        code: 'custom',
        path: [end],
        message: `must be later than \`${start}\`, since the period stops short of it`,
      })
  }

/** Splits `name:value` at its first colon. */
export function splitLabel(text: string): [name: string, value: string] {
  const colon = text.indexOf(':')
  return [text.slice(0, colon), text.slice(colon + 1)]
}

export const labelFilter = z.string().superRefine((text, issues) => {
  const [name, value] = splitLabel(text)
  const message = /^[^:]+:./s.test(text)
    ? (labelName.safeParse(name).error ?? labelValue.safeParse(value).error)?.issues[0]?.message
    : 'write name:value, such as order:1042'
  if (message) issues.addIssue({ code: 'custom', message })
})

const id = z.string().min(1).max(MAX_ID_LENGTH)

/** The filters of the list of runs, which a batch takes too. A run must pass all that are given. */
export const runFilters = {
  status: z.enum(STATUSES).optional(),
  workflow: z.string().optional(),
  conversation_id: z.string().optional(),
  label: z.array(labelFilter).max(LIMITS.labels).optional().describe('Each is `name:value`. Not for tokens'),
  user_id: id.optional(),
  error_code: id.optional(),
  parent_id: id.optional(),
  created_after: moment.optional().describe('A date or a time, which is included'),
  created_before: moment.optional().describe('A date or a time, which is left out'),
  q: id.optional().describe("The whole of a run's, conversation's or user's id, or of a label's value"),
}

export type RunFilter = z.infer<z.ZodObject<typeof runFilters>>
