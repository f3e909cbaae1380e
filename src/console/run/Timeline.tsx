import { useEffect, useMemo, useState } from 'react'
import type { StepStatus } from '../graph/status.ts'
import { Empty } from '../ui/Empty.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import { shortVersion } from '../ui/version.ts'
import { type Attempt, isActive, resendsOf, statusAt, tokensOf } from './attempt.ts'
import type { RunLog, Turn } from './log.ts'
import { Rows } from './Rows.tsx'
import { type Snapshot, statusIn } from './snapshot.ts'

type Props = {
  log: RunLog
  snapshot: Snapshot
  isLive: boolean
  selected?: Attempt
  onSelect: (attempt: Attempt) => void
}

const FAILING: StepStatus[] = ['failed', 'retrying', 'partly failed', 'recovered']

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

function remarkOn(attempt: Attempt, seq: number): string | undefined {
  if (attempt.kind === 'resumption') return 'resumed'
  if (attempt.number > 1) return `attempt ${attempt.number}`
  return resendsOf(attempt, seq).length > 0 ? 'sent again' : undefined
}

function TurnRow({ turn: { type, at, data } }: { turn: Turn }) {
  return (
    <p className="timeline-turn muted small">
      {type === 'run.migrated' ? `Moved to version ${shortVersion(data.version)}` : 'Run retried'} · <Time value={at} />
    </p>
  )
}

export function Timeline({ log, snapshot, isLive, selected, onSelect }: Props) {
  const [isFiltered, setFiltered] = useState(false)
  const { failing, rows } = useMemo(() => {
    const failing = snapshot.attempts.filter((attempt) => FAILING.includes(statusIn(snapshot, attempt)))
    const turns = log.turns.filter(({ seq }) => seq > 1 && seq <= snapshot.seq)
    return { failing, rows: [...(isFiltered ? failing : snapshot.attempts), ...turns].sort((a, b) => a.seq - b.seq) }
  }, [log, snapshot, isFiltered])
  const selectedIndex = selected ? rows.indexOf(selected) : -1
  const msOf = (event?: { at: string }) => (event ? Date.parse(event.at) : 0)
  const nowMs = Math.max(useClock(isLive), msOf(snapshot.event))
  const firstMs = msOf(log.events[0])
  const loggedMs = msOf(log.events.at(-1)) - firstMs
  // A wait can last days, so the time scale stops growing while the run only waits, and the wait's bar is cut off.
  const isWorking = snapshot.open.some((attempt) => statusAt(attempt, snapshot.seq).status !== 'waiting')
  const spanMs = Math.max(1, loggedMs, Math.min(nowMs - firstMs, isWorking ? Infinity : loggedMs * 1.25))
  const share = (ms: number) => `${Math.min(100, (100 * ms) / spanMs)}%`

  function row(attempt: Attempt) {
    const status = statusIn(snapshot, attempt)
    const durationMs = (isActive(status) ? nowMs : statusAt(attempt, snapshot.seq).atMs) - attempt.startMs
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
          <span className="muted small">{remarkOn(attempt, snapshot.seq)}</span>{' '}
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
        <div className="timeline-name">
          <h2>Timeline</h2>
          {(isFiltered || failing.length > 0) && (
            <label className="timeline-name">
              <input type="checkbox" checked={isFiltered} onChange={({ target }) => setFiltered(target.checked)} />
              Only failures
            </label>
          )}
        </div>
        <span>{snapshot.attempts.length > 0 && formatDuration(spanMs)}</span>
        <span>Took</span>
        <span className="wide-only">Tokens</span>
      </div>
      {rows.length > 0 ? (
        <Rows items={rows} current={selectedIndex < 0 ? undefined : selectedIndex}>
          {(item) => ('nodeId' in item ? row(item) : <TurnRow turn={item} />)}
        </Rows>
      ) : (
        <Empty title={isFiltered ? 'No step has failed' : 'No step has started'} />
      )}
    </section>
  )
}
