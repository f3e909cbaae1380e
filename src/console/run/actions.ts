import { useMutation, useQueryClient } from '@tanstack/react-query'
import type { Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { sendOnce } from '../once.ts'
import { runQuery } from './run-query.ts'

export type Action =
  | { type: 'cancel' }
  | { type: 'retry'; resendUnknown?: boolean; version?: string }
  | { type: 'migrate'; version: string }

/** The server took an action for a repeat of one whose reply was lost, and did nothing. */
export class AlreadyDone extends Error {}

async function send({ id, ended_at }: Run, action: Action): Promise<void> {
  const after = await sendOnce([id, action], (options) => {
    if (action.type === 'cancel') return api.runs.cancel(id, options)
    if (action.type === 'migrate') return api.runs.migrate(id, action.version, options)
    return api.runs.retry(id, { resendUnknown: action.resendUnknown, version: action.version, ...options })
  })
  if (action.type === 'retry' && after.ended_at === ended_at)
    throw new AlreadyDone(
      'Your last retry did reach the server, and the run has failed again since. Nothing more was sent. Retry again if you want another.',
    )
  if (action.type === 'migrate' && after.version !== action.version)
    throw new AlreadyDone(
      'Your last migration did reach the server, and the run has moved to another version since. Migrate again to move it back.',
    )
}

/** Acts on a run once. It stays pending until the page shows what became of the run. */
export function useAction(run: Run) {
  const queries = useQueryClient()
  return useMutation({
    mutationFn: (action: Action) => send(run, action),
    onSettled: () => queries.invalidateQueries({ queryKey: runQuery(run.id).queryKey }),
  })
}
