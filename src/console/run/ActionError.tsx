import { RondoError } from '../../client/index.ts'
import { isTransient } from '../../client/transport.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { AlreadyDone } from './actions.ts'

function adviceOn(error: Error): string | undefined {
  if (error instanceof RondoError && error.code === 'incompatible_version')
    return 'That version does not fit what this run has done so far, so the run is unchanged. Publish a version that mends each point above, or leave the run on its own version.'
  if (isTransient(error) && !(error instanceof AlreadyDone))
    return 'The request may have arrived. It is safe to try again: it will not act twice.'
  return undefined
}

/** Why a request to act on a run failed, and what to do about it. */
export function ActionError({ error }: { error: Error | null }) {
  const advice = error && adviceOn(error)
  return (
    <>
      <ErrorBox error={error} />
      {advice && <p className="muted">{advice}</p>}
    </>
  )
}
