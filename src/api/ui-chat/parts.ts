import { isObject, type Json, toText } from '../../base/json.ts'
import { TURN_NODE } from '../../catalog/resolve.ts'
import type { OpenRequest } from '../../engine/messages.ts'

// What the stream and the history agree on.

/** The path of a call by the turn's own agent, and not by one in a workflow that it runs. */
const OWN_CALL = new RegExp(`^${TURN_NODE}/[^/]+$`)

/** How a tool call ended, in the AI SDK's words. Of an error, a page gets only the message. */
export function outcomeOf(result: Json, isError: boolean) {
  if (!isError) return { state: 'output-available', output: result } as const
  const { code, message = 'The call failed' } = isObject(result) && isObject(result.error) ? result.error : {}
  return code === 'not_approved'
    ? ({ state: 'output-denied' } as const)
    : ({ state: 'output-error', errorText: toText(message) } as const)
}

/** What a request puts to the person who is chatting: a call of this turn to approve, a question, or nothing. */
export function askedOf({
  by,
  path,
  prompt,
  tool,
}: OpenRequest): { toolCallId: string } | { text: string } | undefined {
  if (Array.isArray(by) || prompt === undefined) return undefined
  return tool && OWN_CALL.test(path) ? { toolCallId: tool.id } : { text: prompt }
}
