import { derivedUuid, type Env, objectAt } from '../../seam.ts'
import type { Mailbox } from './mailbox.ts'

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i

/** Networks want a UUID, and a caller may name a transaction anything. */
export const wireId = (tenant: string, transaction: string): string =>
  UUID.test(transaction) ? transaction : derivedUuid(`${tenant}/${transaction}`)

/** A transaction's object. Callbacks name no tenant, so neither does its address. */
export const mailboxOf = (env: Env, wire: string) =>
  objectAt<Mailbox>(env, 'BECKN_MAILBOXES', wire, { news: true, recall: true })
