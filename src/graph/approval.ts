import * as z from 'zod'
import { parseDurationMs } from '../base/duration.ts'
import type { Report } from '../base/issue.ts'
import { duration, expression } from './fields.ts'
import { compileBare, type Site, type Template } from './template.ts'

export const groupName = z.string().regex(/^\S(.{0,62}\S)?$/, 'a group is named with 1 to 64 characters')

/** Who a request is for: the run's user, or the members of some groups. */
export const addressee = z.union(
  [z.literal('user'), z.array(groupName).min(1).max(32)],
  'expected user, or a list of groups such as [staff]',
)
export type Addressee = z.infer<typeof addressee>

export const approvalSchema = z.union(
  [
    z.boolean(),
    z.strictObject({
      if: expression.optional(),
      by: addressee.optional(),
      editable: z.boolean().optional(),
      timeout: duration.optional(),
    }),
  ],
  'expected true, false or { if, by, editable, timeout }',
)

/** What it takes to approve an agent's call of a protocol. Without `test`, every call is put to a person. */
export type Approval = { test?: Template; by?: Addressee; editable: boolean; timeoutMs?: number }

export function buildApproval(
  written: z.infer<typeof approvalSchema> | undefined,
  site: Site,
  report: Report,
): Approval | false {
  if (!written) return false
  const {
    if: test,
    by,
    editable = false,
    timeout,
  } = written === true ? ({} as Exclude<typeof written, boolean>) : written
  if (!by)
    report.warn(
      ['approval'],
      'this has no `by`, so the user can approve their own call by saying yes in the chat. Write { by: [staff] }, or { by: user } if that is meant',
    )
  return {
    test: test === undefined ? undefined : compileBare(test, ['approval', 'if'], site),
    by,
    editable,
    timeoutMs: parseDurationMs(timeout),
  }
}
