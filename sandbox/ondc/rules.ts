import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod'
import type { Json } from '../../src/base/json.ts'
import { at, listOf } from '../../src/commerce/beckn/lenient.ts'
import type { Action } from '../../src/commerce/beckn/model.ts'
import type { Asked } from '../mode.ts'
import type { Dealings } from '../shop.ts'

/** What one request must be. Paths are as `pick` reads them. */
type Rule = {
  message: z.ZodType
  /** The request that must have been answered before it. */
  after?: Action
  /** Pairs that must be equal: a part of this request, and a part of it or of the dealings so far. */
  same?: [string, string][]
}

export type Rules = { context: z.ZodType; actions: Partial<Record<Action, Rule>> }

export const text = z.string().trim().min(1)
export const gps = z.string().regex(/^-?\d{1,2}\.\d{6}, ?-?\d{1,3}\.\d{6}$/, 'expected gps with six decimals')
export const phone = z.string().regex(/^\d{10}$/, 'expected ten digits')
export const amount = z.string().regex(/^\d+(\.\d+)?$/, 'expected a decimal')
export const moment = z.iso.datetime({ precision: 3 })
export const absent = z.never('must be left out').optional()
export const one = <T extends z.ZodType>(item: T) => z.array(item).length(1)

/** Pairs for `same`: these parts of the order must be as they were in an earlier request or reply. */
export const asIn = (earlier: string, ...parts: string[]) =>
  parts.map((part): [string, string] => [`message.order.${part}`, `${earlier}.order.${part}`])

const TTL_MS = 30_000
const subscriber = text.refine((id) => !/^(https?:|www)/.test(id), 'expected an id, not a URL')

/** The part of the context that all domains share. */
export const contextOf = (own: z.ZodRawShape) =>
  z
    .object({
      ...own,
      bap_id: subscriber,
      bap_uri: z.url(),
      bpp_id: subscriber.optional(),
      bpp_uri: z.url().optional(),
      transaction_id: text,
      message_id: text,
      timestamp: moment.refine((time) => !(Date.now() - Date.parse(time) > TTL_MS), 'the request is stale'),
      ttl: z.literal('PT30S'),
    })
    .refine(({ bpp_id, bpp_uri }) => !bpp_id === !bpp_uri, 'bpp_id and bpp_uri go together')
    .refine(({ transaction_id, message_id }) => transaction_id !== message_id, 'message_id repeats transaction_id')

/** Checks a list of `{ code, list: [{ code, value }] }`, or with `descriptor.code`, as an object of objects. */
export function tags(codeAt: string, groups: z.ZodType) {
  const byCode = (list: Json | undefined, read: (entry: Json) => unknown) =>
    Object.fromEntries(listOf(list).map((entry) => [pick(entry, codeAt), read(entry)]))
  const unfold = (list: unknown) =>
    byCode(list as Json, (group) => byCode(at(group, 'list'), (tag) => at(tag, 'value')))
  return z
    .array(z.unknown())
    .transform((list): unknown => unfold(list))
    .pipe(groups)
}

/** Follows a path with dots. In a list, a number is an index, and anything else is read from every entry. */
export function pick(value: Json | undefined, path: string): Json | undefined {
  const step = (inner: Json | undefined, key: string): Json | undefined => {
    if (!Array.isArray(inner)) return at(inner, key)
    return /^\d+$/.test(key) ? inner[Number(key)] : inner.map((entry) => step(entry, key) ?? null)
  }
  return path.split('.').reduce(step, value)
}

/** What makes two entries of these lists the same, whatever else they hold. */
const IDENTITIES: Record<string, string[]> = { items: ['id', 'quantity.count'], stops: ['type', 'location.gps'] }

/** A list may come in any order. */
function comparable(path: string, value: Json | undefined) {
  if (!Array.isArray(value)) return value
  const parts = IDENTITIES[path.split('.').at(-1) ?? '']
  const entries = value.map((entry) => parts?.map((part) => pick(entry, part)) ?? entry)
  return entries.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)))
}

/** The rules that a request breaks, in words. */
export function objectionTo({ action, context, message }: Asked, rules: Rules, earlier: Dealings) {
  const { message: shape = z.object({}), after, same = [] } = rules.actions[action] ?? {}
  const { error } = z.object({ context: rules.context, message: shape }).safeParse({ context, message })
  const faults = error?.issues.slice(0, 10).map((issue) => `${issue.path.join('.')}: ${issue.message}`)
  if (faults) return faults.join('; ')
  if (after && !earlier[after]) return `${action} must follow an answered ${after}`
  const reused = Object.entries(earlier).find(
    ([name, past]) => name !== action && past?.context.message_id === context.message_id,
  )
  if (reused) return `context.message_id was already used for ${reused[0]}`

  const known = { context, message, ...earlier } as Json
  const differing = same.filter(([ours, theirs]) => {
    const [given, expected] = [pick(known, ours), pick(known, theirs)]
    // Not every step is required: a store takes a select with no search.
    return expected !== undefined && !isDeepStrictEqual(comparable(ours, given), comparable(ours, expected))
  })
  return differing.map(([ours, theirs]) => `${ours}: must equal ${theirs}`).join('; ') || undefined
}
