import { Link } from 'wouter'
import type { RunListing } from '../../client/index.ts'
import { runPath } from '../addresses.ts'
import { useTurnRun } from './history.ts'
import { ModelHint } from './ModelHint.tsx'

export function TurnEnding({ run }: { run: RunListing }) {
  const { id, status } = run
  const hasFailed = status === 'failed'
  const error = useTurnRun(run, hasFailed).data?.error
  return (
    <>
      {error?.code === 'model_not_configured' ? (
        <ModelHint />
      ) : (
        hasFailed && <p className="chat-failure">The turn failed{error ? `: ${error.message}` : '.'}</p>
      )}
      <p className="chat-note">
        {status === 'cancelled' && <span>Stopped.</span>}
        <Link href={runPath(id)}>View run</Link>
      </p>
    </>
  )
}
