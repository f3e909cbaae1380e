import { queryOptions } from '@tanstack/react-query'
import { isObject, type Json, toText } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import type { OpenRequest } from '../../client/index.ts'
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

type Closing = { at: string; reason: keyof typeof TITLES; answered_by?: string }

const TITLES = {
  answered: 'Answered elsewhere',
  signalled: 'Its signal has arrived',
  elapsed: 'Its time ran out',
  cancelled: 'Withdrawn by its run',
}

export function titleOf({ deadline }: OpenRequest, closing: Closing | undefined): string {
  if (!closing) return 'Closed'
  if (closing.answered_by) return `Answered by ${closing.answered_by}`
  // A node's timeout cancels its request.
  const isLate = closing.reason === 'cancelled' && deadline !== undefined && closing.at >= deadline
  return TITLES[isLate ? 'elapsed' : closing.reason]
}

// A very long history is not read to its end only to word a card.
const MAX_PAGES = 5

/** How a run's requests closed, by their ids. */
export const closingsQuery = (runId: string) =>
  queryOptions({
    queryKey: ['request-closings', runId],
    refetchOnWindowFocus: false,
    async queryFn() {
      const closings = new Map<string, Closing>()
      let after: number | undefined = 0
      for (let pages = 0; after !== undefined && pages < MAX_PAGES; pages++) {
        const { items, next_cursor } = await api.runs.history(runId, { after })
        for (const { type, at, data } of items) if (type === 'request.closed') closings.set(data.id, { ...data, at })
        after = next_cursor ? items.at(-1)?.seq : undefined
      }
      return closings
    },
  })
