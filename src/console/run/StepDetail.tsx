import type { TypedEvent } from '../../client/index.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import { type Attempt, isOpen, statusAt } from './log.ts'
import { Part, StreamedText } from './Part.tsx'
import { dataOf, tokensOf } from './snapshot.ts'

type Props = { attempt: Attempt; seq: number; onFork: (at: number) => void }

export function StepDetail({ attempt, seq, onFork }: Props) {
  const { status, atMs } = statusAt(attempt, seq)
  const started = dataOf(attempt, 'node.started', seq)
  const completed = dataOf(attempt, 'node.completed', seq)
  const failed = dataOf(attempt, 'node.failed', seq)
  const retrying = dataOf(attempt, 'node.retrying', seq)
  const verdict = dataOf(attempt, 'governance.scored', seq)
  const error = failed?.error ?? retrying?.error ?? completed?.error
  const update = completed?.update
  const tokens = tokensOf(attempt, seq)
  const activity = attempt.events.filter((event) => event.seq <= seq && !/^(node|governance)\./.test(event.type))
  return (
    <>
      <div className="run-heading">
        <div className="row">
          <h2 className="text">{attempt.path}</h2>
          <StatusBadge status={status} />
        </div>
        {/* A node that has started keeps its input, so fork just before it to let it see edited state. */}
        <button type="button" onClick={() => onFork(Math.max(1, attempt.seq - 1))}>
          Fork from this step
        </button>
        <ul className="facts">
          {started && <li>{[started.type, started.protocol].filter(Boolean).join(' · ')}</li>}
          <li>Attempt {attempt.number}</li>
          <li>
            Started <Time value={new Date(attempt.startMs).toISOString()} />
          </li>
          {!isOpen(status) && <li>Took {formatDuration(atMs - attempt.startMs)}</li>}
          {tokens > 0 && <li>{tokens.toLocaleString()} tokens</li>}
          {typeof completed?.first_token_ms === 'number' && (
            <li>First token after {formatDuration(completed.first_token_ms)}</li>
          )}
          {retrying && <li>Next attempt after {formatDuration(retrying.delay)}</li>}
        </ul>
      </div>
      <ErrorBox error={error} />
      <Part title="Error details" value={error?.details || undefined} />
      <StreamedText attempt={attempt} />
      <Part title="Input" value={started?.input} />
      <Part title="Output" value={completed?.output} />
      <Part title="State change" value={update && Object.keys(update).length > 0 ? update : undefined} />
      {verdict && <Governance verdict={verdict} />}
      {activity.length > 0 && (
        <Part
          title="Activity"
          value={Object.fromEntries(activity.map(({ seq, type, data }) => [`${seq} ${type}`, data]))}
        />
      )}
    </>
  )
}

const formatScore = (score: number) => score.toFixed(2)

function Governance({
  verdict: { score, passed, threshold, checks },
}: {
  verdict: TypedEvent<'governance.scored'>['data']
}) {
  return (
    <Part title="Governance">
      <p>
        <span className="badge" data-status={passed ? 'completed' : 'failed'}>
          {passed ? 'passed' : 'below the threshold'}
        </span>{' '}
        Score {formatScore(score)}, threshold {formatScore(threshold)}
      </p>
      {checks.map(({ name, score, reason, error }) => (
        <div key={name} className="score">
          <span className="clip">{name}</span>
          <meter value={score} aria-label={name} />
          <span>{formatScore(score)}</span>
          <span className="muted text">{reason ?? error?.message}</span>
        </div>
      ))}
    </Part>
  )
}
