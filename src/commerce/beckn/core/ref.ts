import { defined } from '../lenient.ts'

/** What later requests need. It is flat, so that a callback which tells of one part leaves the others as they were. */
export type Ref = {
  provider_id?: string
  location_id?: string
  item_ids?: string[]
  /** By item id. */
  counts?: Record<string, number>
  fulfillment_id?: string
  fulfillment_type?: string
  origin?: string
  destination?: string
  name?: string
  phone?: string
  email?: string
  address?: string
  payment?: Record<string, string>
  payee?: Record<string, string>
}

export const writeRef = (ref: Ref) => defined(ref)
