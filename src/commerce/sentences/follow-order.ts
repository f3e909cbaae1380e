import { type Intent, type IntentResult, isObject, type OngoingTransaction, offersIn, own } from '../../seam.ts'

const AFTER_ORDER = ['status', 'track', 'support', 'update', 'cancel', 'rating']
const OPERATIONS = ['select', 'init', 'confirm', ...AFTER_ORDER]
const STEPS: Record<string, Pick<OngoingTransaction, 'stage' | 'accepts'>> = {
  search: { stage: 'offered', accepts: ['select'] },
  select: { stage: 'selected', accepts: ['select', 'init'] },
  init: { stage: 'quoted', accepts: ['select', 'init', 'confirm'] },
  confirm: { stage: 'placed', accepts: AFTER_ORDER },
  cancel: { stage: 'closed', accepts: ['status', 'support'] },
}

/** Where a custom orchestrator's order stands after a step that it completed. */
export function followOrder(
  { domain, operation }: Intent,
  { status, results, transaction_id: transaction }: IntentResult,
  before: OngoingTransaction | undefined,
): OngoingTransaction | undefined {
  const step = own(STEPS, operation)
  if (!step || status !== 'completed') return undefined
  const offers = operation === 'search' ? offersIn(results) : (before?.offers ?? [])
  const state = { order: (isObject(results) && results.order) || null }
  return { transaction, domain, operations: OPERATIONS, offers, state, ...step }
}
