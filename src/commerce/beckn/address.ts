import type { Env } from '../../platform/env.ts'
import { derivedUuid } from '../../platform/hash.ts'
import { mailboxPart } from '../../platform/rpc.ts'
import type { Mailbox } from './mailbox.ts'

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i

/** Networks want a UUID, and a caller may name a transaction anything. */
export const wireId = (tenant: string, transaction: string): string =>
  UUID.test(transaction) ? transaction : derivedUuid(`${tenant}/${transaction}`)

export const mailboxOf = (env: Env, wire: string) => mailboxPart<Mailbox>(env, wire)
