import { defined } from '../lenient.ts'
import type { CommonRef } from '../ref.ts'

/** What later requests need. It is flat, so that a callback which tells of one part leaves the others as they were. */
export type Ref = CommonRef & {
  location_id?: string
  fulfillment_id?: string
  fulfillment_type?: string
  payment?: Record<string, string>
  payee?: Record<string, string>
}

export const writeRef = (ref: Ref) => defined(ref)
