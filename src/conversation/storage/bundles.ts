import { LRUCache } from 'lru-cache'
import { sizeOf } from '../../base/size.ts'
import type { Pinned } from '../../catalog/resolve.ts'
import { type Bundle, loadPlan } from '../../graph/compile.ts'
import type { Plan } from '../../graph/plan.ts'
import { decode, encode } from './codec.ts'
import type { Log } from './log.ts'
import type { LogStorage } from './log-storage.ts'

// A bundle is all the definitions that a run has pinned. It is stored as its encoded bytes, or else as the
// number of a log that has them: a large one must be split over rows, and format 1 kept each in a log.

interface BundleStorage {
  logs: LogStorage
  newLog(): number
  log<Update, Snapshot>(number: number, isNew?: boolean): Log<Update, Snapshot>
}

const MAX_KEY_BYTES = 100_000

// Shared by the conversations of one isolate. The hash covers the whole content.
const plans = new LRUCache<string, Plan>({ maxSize: 8_000_000 })
const encoded = new LRUCache<string, Uint8Array>({ maxSize: 1_000_000, sizeCalculation: ({ length }) => length })

function cachePlan(hash: string, bundle: Bundle): Plan {
  const plan = loadPlan(bundle)
  plans.set(hash, plan, { size: sizeOf([bundle.workflows, bundle.protocols, bundle.roles ?? {}]) })
  return plan
}

export const planOf = ({ hash, bundle }: Pinned): Plan => plans.get(hash) ?? cachePlan(hash, bundle)

export function keepBundle(storage: BundleStorage, pinned: Pinned): void {
  const { hash, bundle } = pinned
  planOf(pinned)
  if (storage.logs.bundle(hash) !== undefined) return
  // A copy, since the bytes may be a view of a larger buffer, all of which would be stored.
  const bytes = encoded.get(hash) ?? new Uint8Array(encode(bundle).bytes)
  if (bytes.length <= MAX_KEY_BYTES) {
    encoded.set(hash, bytes)
    storage.logs.putBundle(hash, bytes)
  } else {
    const number = storage.newLog()
    storage.log<Bundle, never>(number, true).append(bundle, 1)
    storage.logs.putBundle(hash, number)
  }
}

function readBundle(storage: BundleStorage, hash: string): Bundle {
  const stored = storage.logs.bundle(hash)
  if (typeof stored === 'object') return decode<Bundle>(stored).entry
  const [first] = stored === undefined ? [] : storage.log<Bundle, never>(stored).updates(0)
  if (!first) throw new Error(`the bundle ${hash} is missing`)
  return first.update
}

export const storedPlan = (storage: BundleStorage, hash: string): Plan =>
  plans.get(hash) ?? cachePlan(hash, readBundle(storage, hash))
