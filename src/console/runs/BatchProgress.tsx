import { skipToken, useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import type { Batch } from '../../client/index.ts'
import { isTransient } from '../../client/transport.ts'
import { runPath } from '../addresses.ts'
import { api } from '../api.ts'
import { Dialog } from '../ui/Dialog.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { ACTIONS, countRuns } from './actions.ts'
import type { SentBatch, SentBatches } from './sent-batches.ts'

const REFRESH_MS = 700

function describe({ action, status, done, failed }: Batch, count: number): string {
  const refused = failed > 0 ? `, ${failed.toLocaleString()} refused` : ''
  const counts = `${done.toLocaleString()} of ${countRuns(count)} ${ACTIONS[action].done}${refused}`
  return status === 'running' ? `${counts} so far` : counts
}

/** One line of a fixed height, so that the list below it stays put. The rest is in a dialog. */
export function BatchProgress({ sent, batches }: { sent: SentBatch; batches: SentBatches }) {
  const { id, batchId, count } = sent
  const reading = useQuery({
    queryKey: ['batch', batchId],
    queryFn: batchId ? ({ signal }) => api.batches.get(batchId, { signal }) : skipToken,
    refetchInterval: ({ state: { data, error } }) =>
      data?.status !== 'completed' && (!error || isTransient(error)) && REFRESH_MS,
  })
  const batch = reading.data
  const sending = batches.sending.variables?.id === id ? batches.sending : undefined
  const isUnanswered = !batchId && !sending?.isPending
  const isRefused = sending?.isError && !isTransient(sending.error)
  const title = `${ACTIONS[sent.action].verb} ${countRuns(count)}`

  function summary() {
    if (batch) return describe(batch, count)
    if (isUnanswered) return `${title}: ${isRefused ? 'refused' : 'no answer came'}`
    return `${title}: ${reading.error ? 'progress unknown' : 'starting…'}`
  }

  return (
    <div className="card batch-line">
      <span className="clip" role="status">
        {summary()}
      </span>
      <button type="button" onClick={() => batches.open(id)}>
        Details
      </button>
      <button type="button" className="ghost" onClick={() => batches.dismiss(id)}>
        Hide
      </button>
      {batches.openId === id && (
        <Dialog title={title} onClose={() => batches.open(undefined)}>
          <div className="row spread">
            <p role="status">{summary()}</p>
            <button type="submit">Close</button>
          </div>
          {batch && <Outcome batch={batch} count={count} />}
          <ErrorBox error={sending?.error ?? reading.error} />
          {isUnanswered && !isRefused && (
            <div className="row spread">
              <p>It may have started. Sending it again will not act twice.</p>
              <button type="button" onClick={() => batches.sending.mutate(sent)}>
                Send again
              </button>
            </div>
          )}
        </Dialog>
      )}
    </div>
  )
}

function Outcome({ batch: { status, matched, done, failed, errors }, count }: { batch: Batch; count: number }) {
  const isOver = status === 'completed'
  return (
    <>
      <progress aria-label="Progress" max={count} value={isOver ? count : done + failed} />
      {errors.length > 0 && (
        <ul className="stack batch-errors" aria-label="Refused runs">
          {errors.map(({ run_id, code, message }) => (
            <li key={run_id}>
              <Link href={runPath(run_id)} className="mono clip">
                {run_id}
              </Link>
              <code className="danger">{code}</code> {message}
            </li>
          ))}
        </ul>
      )}
      {failed > errors.length && <p>Reasons are kept for the first {errors.length} only.</p>}
      {isOver && matched < count && <p>Left alone: {countRuns(count - matched)} that had changed since the count.</p>}
    </>
  )
}
