import { Failure, type RunError } from '../base/failure.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import { checkSize } from '../base/size.ts'
import { saysUnknown } from './call-ending.ts'
import { hasUnknownOutcome } from './effects.ts'
import { outputOf } from './inspect.ts'
import type { Machine } from './machine.ts'
import type { RemoteNews } from './messages.ts'
import type { ChildRetry } from './records.ts'

/** A child's error as its parent's node has it. The code is the same, so that `on_failure` can name it. */
function errorForParent(child: Machine, error: RunError): RunError {
  const { header } = child
  const {
    unknown,
    unknown_omitted: _,
    compensation: __,
    compensation_omitted: ___,
    ...own
  } = isObject(error.details) ? error.details : {}
  const details: JsonObject = { ...own, run_id: header.identity.id }
  const isSafeToRetry = header.status === 'failed' && !header.compensated && !hasUnknownOutcome(child)
  if ((unknown && !isSafeToRetry) || saysUnknown(error)) details.outcome_unknown = true
  const isFailed = header.status === 'failed'
  const what = isFailed ? `failed${error.node === null ? '' : ` at "${error.node}"`}` : 'was cancelled'
  return {
    code: isFailed ? error.code : 'child_cancelled',
    message: `the run of "${header.identity.workflow}" ${what}: ${error.message}`,
    node: null,
    attempt: null,
    retryable: error.retryable && isFailed && !header.compensated,
    details,
  }
}

/** What a child that has ended tells its parent. */
export const newsForParent = (child: Machine): RemoteNews => ({
  run: child.header.identity.id,
  outcome: outcomeForParent(child),
  failedAt: child.header.status === 'failed' ? child.header.seq : undefined,
})

/** Whether a child is retried when its parent's node asks about it anew. */
export function isRetriedFor(child: Machine, { failedAt, resendUnknown, isRenewed }: ChildRetry = {}): boolean {
  const { status, compensated, seq } = child.header
  if (status !== 'failed' || compensated) return false
  return failedAt === seq || resendUnknown === true || (isRenewed === true && !hasUnknownOutcome(child))
}

function outcomeForParent(child: Machine): NonNullable<RemoteNews['outcome']> {
  const { error, identity } = child.header
  if (error) return { error: errorForParent(child, error) }
  try {
    const output = outputOf(child)
    checkSize(output, `the output of the run of "${identity.workflow}"`)
    return { output }
  } catch (thrown) {
    if (thrown instanceof Failure) return { error: thrown.error }
    throw thrown
  }
}
