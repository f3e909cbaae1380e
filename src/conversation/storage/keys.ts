// The names in a conversation's key-value storage that several modules use. docs/architecture.md lists them all.

export const sortable = (number: number): string => String(number).padStart(10, '0')
export const runKey = (number: number): string => `run/${sortable(number)}`
export const traceKey = (number: number): string => `trace/${number}`
export const transactionKey = (id: string): string => `transaction/${id}`
export const valueKey = (key: string): string => `value/${key}`

/** The values under this prefix name the transactions that a custom orchestrator has in the conversation. */
export const CUSTOM_TRANSACTIONS = 'custom/transaction/'
/** The values under this prefix are the mapper's notes, which `RETENTION` removes. */
export const MAPPER_NOTES = 'mapper/'

/** The name of the outbox's one queue for the tenant's list. */
export const LIST_QUEUE = 'runs'

/** Before the id of a user who has stored something in a shared conversation. The value is the time. */
export const GUESTS = 'guest/'
