import * as z from 'zod'
import { Failure, messageOf, type RunError, runError } from '../../base/failure.ts'
import { formatIssue, Report } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { callerId, json } from '../../graph/fields.ts'
import { parseShape } from '../../graph/shape.ts'
import type { IntentResult } from '../orchestrator.ts'
import { stateAfter } from '../state.ts'
import type { SettledIntent } from './interface.ts'
import { plainCopy } from './plain.ts'

export type Answer = Omit<IntentResult, 'error'> & { error?: RunError }

const MAX_MESSAGE_LENGTH = 2_000

const resultSchema = z.strictObject({
  status: z.enum(['completed', 'pending', 'failed']),
  results: json,
  transaction_id: callerId,
  state: z.string().min(1).max(256),
  error: z
    .object({
      code: z.string().min(1).max(128),
      message: z.string(),
      retryable: z.boolean().optional(),
      details: json.optional(),
    })
    .optional(),
})

export const failedWith = (error: RunError, { operation, context }: SettledIntent): Answer => ({
  status: 'failed',
  results: null,
  transaction_id: context.transaction_id,
  state: stateAfter(operation, 'failed'),
  conversation_id: context.conversation_id,
  run_id: null,
  error,
})

const invalidResult = (cause: string): RunError =>
  runError('invalid_result', `the orchestrator's result cannot be used: ${cause}`)

/** What the caller is told of a value that an orchestrator returned. Never throws. */
export function answerTo(returned: unknown, intent: SettledIntent): Answer {
  let copy: Json
  try {
    copy = plainCopy(returned, 'the result', LIMITS.outputBytes)
  } catch (thrown) {
    return failedWith(invalidResult(messageOf(thrown)), intent)
  }
  const report = new Report()
  const { data } = parseShape(resultSchema, copy, report)
  if (!data) return failedWith(invalidResult(report.errors.slice(0, 3).map(formatIssue).join('; ')), intent)

  const { error: given, ...result } = data
  const answer = { ...result, conversation_id: intent.context.conversation_id, run_id: null }
  if (given) return { ...answer, error: runError(given.code, given.message, given) }
  if (result.status !== 'failed') return answer
  return { ...answer, error: runError('intent_failed', 'the orchestrator failed the intent, and gave no error') }
}

/** What the caller is told of a value that an orchestrator threw. */
export function answerToThrown(thrown: unknown, intent: SettledIntent): Answer {
  if (thrown instanceof Failure) {
    // A Failure's details come from user code too, so they pass the checks of a result.
    const { conversation_id: _, run_id: __, ...result } = failedWith(thrown.error, intent)
    return answerTo(result, intent)
  }
  const said =
    thrown instanceof Error || typeof thrown === 'string' ? messageOf(thrown) : 'a value that is not an Error'
  return failedWith(
    runError('orchestrator_error', `the orchestrator threw: ${said}`.slice(0, MAX_MESSAGE_LENGTH)),
    intent,
  )
}
