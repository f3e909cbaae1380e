import { own } from '../base/json.ts'
import type { IntentResult } from './orchestrator.ts'

const STAGES: Record<string, string> = { select: 'selection', init: 'initialization', confirm: 'confirmation' }

/** The `state` of an answer that names none itself. */
export function stateAfter(operation: string, status: IntentResult['status']): string {
  const stage = status === 'completed' ? (own(STAGES, operation) ?? operation) : operation
  return `${stage}_${status}`
}
