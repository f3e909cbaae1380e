import { queryOptions } from '@tanstack/react-query'
import { isObject, type Json, toText } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import type { OpenRequest, TypedStoredEvent } from '../../client/index.ts'
import { api } from '../api.ts'

/** How a request closed, as its card says it. Only an answer that is known to approve has the tone `approved`. */
export type Outcome = { tone: 'approved' | 'rejected' | 'sent' | 'closed'; title: string; detail?: string }

export const isYesOrNo = ({ schema }: OpenRequest): boolean => isObject(schema) && schema.type === 'boolean'

export function outcomeOfAnswer(request: OpenRequest, value: Json): Outcome {
  if (!isYesOrNo(request)) return { tone: 'sent', title: 'Answered', detail: toText(value) }
  const { approved, reason, input } = isObject(value) ? value : { approved: value, reason: undefined, input: undefined }
  const detail = reason === undefined ? undefined : `Reason: ${reason}`
  if (approved !== true) return { tone: 'rejected', title: 'Rejected', detail }
  if (input === undefined) return { tone: 'approved', title: 'Approved', detail }
  return {
    tone: 'approved',
    title: 'Approved with the input changed to',
    detail: [stringifyJson(input), detail ?? []].flat().join('\n'),
  }
}

type Closing = Extract<TypedStoredEvent, { type: 'request.closed' }>['data'] & { at: string }

const UNANSWERED = {
  signalled: 'Its signal has arrived',
  elapsed: 'Its time ran out',
  cancelled: 'Withdrawn by its run',
}

/** The outcome of a request that this card did not close. */
export function outcomeOfClosing({ deadline }: OpenRequest, closing: Closing | null | undefined): Outcome {
  if (!closing) return { tone: 'closed', title: 'Closed' }
  const { reason, at, approved, answered_by } = closing
  if (reason === 'answered') {
    const by = answered_by ? `by ${answered_by}` : 'elsewhere'
    if (approved === undefined) return { tone: 'closed', title: `Answered ${by}` }
    return approved ? { tone: 'approved', title: `Approved ${by}` } : { tone: 'rejected', title: `Rejected ${by}` }
  }
  // A node's timeout cancels its request.
  const isLate = reason === 'cancelled' && deadline !== undefined && at >= deadline
  return { tone: 'closed', title: UNANSWERED[isLate ? 'elapsed' : reason] }
}

// A very long history is not read to its end only to word a card.
const MAX_PAGES = 5

/** How a request closed, or null if that was not found. */
export const closingQuery = (runId: string, requestId: string) =>
  queryOptions({
    queryKey: ['request-closing', runId, requestId],
    staleTime: Infinity,
    async queryFn(): Promise<Closing | null> {
      let after: number | undefined = 0
      for (let pages = 0; after !== undefined && pages < MAX_PAGES; pages++) {
        const { items, next_cursor } = await api.runs.history(runId, { after })
        for (const { type, at, data } of items)
          if (type === 'request.closed' && data.id === requestId) return { ...data, at }
        after = next_cursor ? items.at(-1)?.seq : undefined
      }
      return null
    },
  })
