import * as z from 'zod'
import { parseDurationMs } from '../base/duration.ts'
import { groupName } from '../graph/approval.ts'
import { callerId, catalogName, duration } from '../graph/fields.ts'

const DAY_MS = 86_400_000
const upToADay = duration.refine((text) => {
  const ms = parseDurationMs(text) ?? 0
  return ms >= 1_000 && ms <= DAY_MS
}, 'expected from 1s to 24h')

// A token travels in a header, so its lists are short.
const list = (item: z.ZodString) => z.array(item).max(32).default([])

/** What a token is asked for with. A list that is left out grants nothing. */
export const grantSchema = z.strictObject({
  user_id: callerId,
  roles: list(catalogName),
  workflows: list(catalogName),
  groups: list(groupName),
  expires_in: upToADay.default('1h'),
  rate_limit: z.strictObject({ calls: z.int().min(1), per: upToADay }).default({ calls: 60, per: '1m' }),
})

export type Grant = z.infer<typeof grantSchema>
