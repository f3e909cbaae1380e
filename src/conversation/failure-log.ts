import { stringifyJson } from '../base/json-text.ts'
import type { Settings } from '../platform/settings.ts'
import { maskFor } from '../protocols/masking.ts'
import type { Run } from './runs.ts'

const MAX_ERROR_LENGTH = 2_000

/** Logs a run that has just failed, as one line of JSON. */
export function logFailure({ machine, summary }: Run, tenant: string, settings: Settings): void {
  const { identity, version, error, thrown } = machine.header
  if (!error) return
  const masked = maskFor(settings, tenant)
  const line = {
    message: 'a run failed',
    tenant,
    run_id: identity.id,
    conversation_id: identity.conversation_id,
    user_id: identity.user_id,
    parent_id: summary.parent?.run ?? null,
    workflow: identity.workflow,
    version,
    node: error.node,
    code: masked(error.code).slice(0, MAX_ERROR_LENGTH),
    error: masked(error.message).slice(0, MAX_ERROR_LENGTH),
    stack: thrown?.message === error.message ? masked(thrown.stack) : undefined,
  }
  console.error(stringifyJson(line))
}
