import { own } from '../../base/json.ts'
import type { ConversationService } from '../../conversation/service.ts'
import type { Remote } from '../../platform/rpc.ts'
import type { Intent, IntentResult } from '../orchestrator.ts'
import { offersIn } from './offers.ts'
import type { Open } from './reading.ts'

// A custom orchestrator has no run to look into, so its latest transaction is followed by the results that it gives.

const TRAIL = 'mapper/trail'
const AFTER_ORDER = ['status', 'track', 'support', 'update', 'cancel', 'rating']
const OPERATIONS = ['select', 'init', 'confirm', ...AFTER_ORDER]
const STEPS: Record<string, Pick<Open, 'stage' | 'accepts'>> = {
  search: { stage: 'offered', accepts: ['select'] },
  select: { stage: 'selected', accepts: ['select', 'init'] },
  init: { stage: 'quoted', accepts: ['select', 'init', 'confirm'] },
  confirm: { stage: 'placed', accepts: AFTER_ORDER },
  cancel: { stage: 'closed', accepts: ['status', 'support'] },
}

export async function trailOf(conversation: Remote<ConversationService>, only: string | undefined): Promise<Open[]> {
  const open = (await conversation.getValue(TRAIL)) as Open | null
  return open && (only ?? open.transaction) === open.transaction ? [open] : []
}

export async function extendTrail(
  conversation: Remote<ConversationService>,
  { domain, operation }: Intent,
  { status, results, transaction_id: transaction }: IntentResult,
): Promise<void> {
  const step = own(STEPS, operation)
  if (!step || status !== 'completed') return
  const offers =
    operation === 'search' ? offersIn(results) : ((await trailOf(conversation, transaction))[0]?.offers ?? [])
  await conversation.putValue(TRAIL, { transaction, domain, operations: OPERATIONS, offers, ...step } satisfies Open)
}
