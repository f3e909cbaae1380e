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
    title: 'Approved with this input',
    detail: [stringifyJson(input), detail ?? []].flat().join('\n'),
  }
}

const TITLES = {
  answered: 'Answered elsewhere',
  signalled: 'Its signal has arrived',
  elapsed: 'Its time ran out',
  cancelled: 'Withdrawn by its run',
}
// A very long history is not read to its end only to word a card.
const MAX_PAGES = 5

/** The titles of a run's closed requests, by their ids. */
export const closingsQuery = (runId: string) =>
  queryOptions({
    queryKey: ['request-closings', runId],
    refetchOnWindowFocus: false,
    async queryFn() {
      const titles = new Map<string, string>()
      let after: number | undefined = 0
      for (let pages = 0; after !== undefined && pages < MAX_PAGES; pages++) {
        const { items, next_cursor } = await api.runs.history(runId, { after })
        for (const { type, data } of items)
          if (type === 'request.closed')
            titles.set(data.id, data.answered_by ? `Answered by ${data.answered_by}` : TITLES[data.reason])
        after = next_cursor ? items.at(-1)?.seq : undefined
      }
      return titles
    },
  })
