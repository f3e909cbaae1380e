import type { Conversations } from '../../conversation/client.ts'
import { parseRunId } from '../../conversation/ids.ts'
import type { EventType } from '../../engine/events.ts'

export type Progress = (update: { progress: number; message: string }) => Promise<void>

const POLL_MS = 400
const PAGE = 500
const REPORTED: EventType[] = [
  'run.started',
  'node.started',
  'node.completed',
  'node.failed',
  'node.retrying',
  'request.opened',
]

/** Reports a run's events from the time `since` until `work` settles. `progress` is the event's `seq`, so it only rises. */
export async function withProgress<T>(
  work: Promise<T>,
  { conversations, progress }: { conversations: Conversations; progress?: Progress },
  id: string,
  since: number,
): Promise<T> {
  if (!progress) return work
  const conversation = conversations.at(parseRunId(id).conversation)
  const settled = Promise.allSettled([work]).then(() => true)
  let after = 0
  try {
    for (let isLast = false; ; ) {
      const { items, next_cursor } = await conversation.events(id, after, PAGE)
      for (const { seq, type, node, at } of items) {
        after = seq
        if (REPORTED.includes(type) && Date.parse(at) >= since)
          await progress({ progress: seq, message: node ? `${type}: ${node}` : type })
      }
      if (isLast) break
      isLast = await Promise.race([settled, scheduler.wait(next_cursor ? 0 : POLL_MS).then(() => false)])
    }
  } catch (thrown) {
    // A failure to report progress must not cost the caller the result.
    console.warn({ message: 'progress could not be reported', run: id, error: String(thrown) })
  }
  return work
}
