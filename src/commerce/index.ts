import { BecknMailbox } from './beckn/mailbox-object.ts'
import { withoutObjects } from './extension.ts'

export type { BecknClient } from './beckn/client.ts'
export type { Address, Customer, Domain, Line, Money, Offer, Order, Place, Query } from './beckn/model.ts'
export type { CommerceContext } from './extension.ts'

/** Rides, goods and meals over Beckn. The Worker must export `BecknMailbox`, and bind it as `BECKN_MAILBOXES`. */
export const commerce = { ...withoutObjects, objects: { BecknMailbox } }
