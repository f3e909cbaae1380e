import type { RunError } from '../base/failure.ts'
import { exceeded, LIMITS } from '../base/limits.ts'
import { depthBelow } from '../engine/admission.ts'
import type { Run } from './runs.ts'
import type { Cause } from './storage/meta.ts'

// Runs that other runs start.

/** Whether a refusal to start or retry a run will pass, so that it is worth asking again. */
export const isTemporary = ({ code }: RunError): boolean =>
  ['queue_full', 'invalid_settings', 'format_too_new'].includes(code)

/** The `cause` of a run that this one starts, itself or through a trigger. Throws a `Failure` if the chain is too long. */
export function causeOf({ summary, machine }: Run, trigger?: string): Cause {
  const { depth = 0, since = summary.createdAt, users = [], triggers = [] } = summary.cause ?? {}
  const { user_id: user } = machine.header.identity
  if (trigger && triggers.length >= LIMITS.triggerChain)
    throw exceeded(
      'trigger_chain',
      LIMITS.triggerChain,
      `more than ${LIMITS.triggerChain} triggers would have led to this run`,
    )
  const cause: Cause = { depth: depthBelow(depth), since }
  if (user !== null || users.length > 0) cause.users = [...new Set(user === null ? users : [...users, user])]
  if (trigger || triggers.length > 0) cause.triggers = trigger ? [...triggers, trigger] : triggers
  return cause
}
