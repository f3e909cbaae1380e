import { type EventHead, type EventPiece, EventReader, type EventStream } from '../../conversation/event-lines.ts'
import { END_OF_FRAME, HEARTBEAT, sseResponse } from './sse.ts'

const startOfFrame = ({ seq, type }: EventHead) => `${seq === undefined ? '' : `id: ${seq}\n`}event: ${type}\ndata: `

const frame = ({ head, json, isLast }: EventPiece) =>
  `${head ? startOfFrame(head) : ''}${json}${isLast ? END_OF_FRAME : ''}`

/** Rondo's own wire format: one server-sent event for each event. Their JSON is passed on without being parsed. */
export function runEventsResponse(events: EventStream): Response {
  const reader = new EventReader(events)
  async function next() {
    const pieces = await reader.pieces()
    // The heartbeat sends the headers on their way, even if no event is due for days.
    return pieces && (pieces.map(frame).join('') || HEARTBEAT)
  }
  return sseResponse({ next, cancel: () => reader.cancel() }, { location: `/v1/runs/${events.runId}` })
}
