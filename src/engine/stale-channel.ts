import { Failure } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import type { Channel } from '../graph/plan.ts'
import { STALE_CHANNEL_REMEDY } from '../graph/reducers.ts'

/** Whether the channel's present reducer and schema could have given this value. Of an expression, that is unknown. */
function isKnownToFit(channel: Channel, value: Json): boolean {
  if (channel.reducer === 'expression' || channel.schema?.problems(value).length) return false
  try {
    channel.reduce(value, [])
    return true
  } catch {
    return false
  }
}

/** Adds the remedy to the failure of an update, if the cause may be a value that another version of the workflow left. */
export function withStaleHint(thrown: unknown, channel: Channel, current: Json): unknown {
  const isInherited = channel.isConversationScoped && channel.reducer !== 'replace' && current !== channel.initial
  if (!(thrown instanceof Failure) || thrown.error.code === 'limit_exceeded') return thrown
  if (isInherited && !isKnownToFit(channel, current)) {
    const cause = 'The conversation may hold a value from a version with another reducer or schema'
    thrown.error.message = `${thrown.error.message.replace(/\.$/, '')}. ${cause}. ${STALE_CHANNEL_REMEDY}`
  }
  return thrown
}
