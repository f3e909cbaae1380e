import * as z from 'zod'
import { LIMITS } from '../base/limits.ts'
import { hasEnded } from '../engine/records.ts'
import { checkPeriod, labelFilter, runFilters } from './run-filter.ts'

export const BATCH_ACTIONS = ['retry', 'cancel', 'migrate'] as const

// A batch is stored in one row, which holds 2 MB.
const MAX_IDS_LENGTH = 1_500_000

const ids = z
  .array(z.string().regex(/^run_[\w-]+$/, "is not a run's id"))
  .min(1)
  .max(LIMITS.batchIds)
  .refine((given) => given.join('').length <= MAX_IDS_LENGTH, 'are too long together. Split them between batches')

const filter = z
  .strictObject({
    ...runFilters,
    label: z
      .union([labelFilter, runFilters.label.unwrap()], 'expected "name:value", or a list of those')
      .transform((given) => [given].flat())
      .optional(),
    ids: ids.optional().describe('Keeps only these runs'),
  })
  .superRefine(checkPeriod('created_after', 'created_before'))
  .refine((given) => Object.values(given).flat().length > 0, {
    message: 'cannot be empty, since it would match every run. Give a `workflow` or a `status`, for example',
    when: ({ issues }) => issues.length === 0,
  })

export const batchRequest = z
  .strictObject({
    action: z.enum(BATCH_ACTIONS),
    filter: filter.describe('Without `status`, a retry takes failed runs, and the other actions unfinished ones'),
    version: z.string().min(1).max(64).optional().describe('A version of the workflow, or "latest"'),
    resend_unknown: z.boolean().optional(),
    dry_run: z.boolean().optional(),
  })
  .superRefine(({ action, filter: { status }, version, resend_unknown }, issues) => {
    const refuse = (member: string, message: string) =>
      issues.addIssue({ code: 'custom', path: member.split('.'), message })
    if (action === 'cancel' && version !== undefined) refuse('version', 'is only for `retry` and `migrate`. Remove it')
    if (action === 'cancel' && status && hasEnded(status))
      refuse('filter.status', `a ${status} run has ended, so it cannot be cancelled`)
    if (action === 'migrate' && version === undefined) refuse('version', 'is required. Give a version, or "latest"')
    if (action !== 'retry' && resend_unknown !== undefined) refuse('resend_unknown', 'is only for `retry`. Remove it')
  })

export type BatchRequest = z.infer<typeof batchRequest>
