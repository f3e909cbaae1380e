import { useEffect, useState } from 'react'
import { Empty } from '../ui/Empty.tsx'
import { formatDuration } from '../ui/Time.tsx'
import { type Attempt, isOpen, type RunLog, statusAt } from './log.ts'
import { Rows } from './Rows.tsx'
import { type Snapshot, tokensOf } from './snapshot.ts'

type Props = {
  log: RunLog
  snapshot: Snapshot
  isLive: boolean
  selected?: Attempt
  onSelect: (attempt: Attempt) => void
}

/** The time, ticking while `isLive`, and otherwise 0. */
function useClock(isLive: boolean): number {
  const [nowMs, setNowMs] = useState(Date.now)
  useEffect(() => {
    if (!isLive) return
    const timer = setInterval(() => setNowMs(Date.now()), 500)
    return () => clearInterval(timer)
  }, [isLive])
  return isLive ? nowMs : 0
}

export function Timeline({ log, snapshot, isLive, selected, onSelect }: Props) {
  const msOf = (event?: { at: string }) => (event ? Date.parse(event.at) : 0)
  const nowMs = Math.max(useClock(isLive), msOf(snapshot.event))
  const firstMs = msOf(log.events[0])
  const loggedMs = msOf(log.events.at(-1)) - firstMs
  // A wait can last days, so the time scale stops growing while the run only waits, and the wait's bar is cut off.
  const isWorking = snapshot.open.some((attempt) => statusAt(attempt, snapshot.seq).status !== 'waiting')
  const spanMs = Math.max(1, loggedMs, Math.min(nowMs - firstMs, isWorking ? Infinity : loggedMs * 1.25))
  const share = (ms: number) => `${Math.min(100, (100 * ms) / spanMs)}%`

  function row(attempt: Attempt) {
    const { status, atMs } = statusAt(attempt, snapshot.seq)
    const durationMs = (isOpen(status) ? nowMs : atMs) - attempt.startMs
    const tokens = tokensOf(attempt, snapshot.seq)
    return (
      <button
        type="button"
        className="timeline-row"
        aria-pressed={attempt === selected}
        onClick={() => onSelect(attempt)}
      >
        <span className="timeline-name" title={attempt.path}>
          <span className="dot" data-status={status} />
          <span className="clip">{attempt.path}</span>{' '}
          {attempt.number > 1 && <span className="muted small">attempt {attempt.number}</span>}{' '}
          <span className={status === 'completed' ? 'sr-only' : 'timeline-status'} data-status={status}>
            {status}
          </span>
        </span>
        <span className="timeline-track">
          <span data-status={status} style={{ left: share(attempt.startMs - firstMs), width: share(durationMs) }} />
        </span>
        <span>{formatDuration(durationMs)}</span>
        <span className="wide-only">{tokens > 0 && tokens.toLocaleString()}</span>
      </button>
    )
  }

  return (
    <section className="card flush timeline" aria-label="Timeline">
      <div className="timeline-row timeline-head">
        <h2>Timeline</h2>
        <span>{snapshot.attempts.length > 0 && formatDuration(spanMs)}</span>
        <span>Took</span>
        <span className="wide-only">Tokens</span>
      </div>
      {snapshot.attempts.length > 0 ? (
        <Rows items={snapshot.attempts} current={selected && snapshot.attempts.indexOf(selected)}>
          {row}
        </Rows>
      ) : (
        <Empty title="No step has started" />
      )}
    </section>
  )
}
