// Values that a program written for the first release makes itself, as for a mock. They must go on compiling.
import type { Run, RunListing } from '../../src/client/index.ts'

export const listing = {
  id: 'run',
  conversation_id: 'talk',
  workflow: 'greet',
  version: 'abc',
  status: 'completed',
  created_at: '2030-01-31T09:00:00Z',
  ended_at: null,
} satisfies RunListing

declare const usage: Run['usage']

export const run: Run = {
  ...listing,
  transaction_id: null,
  user_id: null,
  input: {},
  output: null,
  error: null,
  state: {},
  waiting: [],
  usage,
}
