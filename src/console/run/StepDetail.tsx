import { isObject } from '../../base/json.ts'
import type { JsonObject } from '../../client/index.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import { type Attempt, isOpen, markAt } from './log.ts'
import { dataOf, tokensOf } from './moment.ts'
import { Part, StreamedText } from './Part.tsx'

type Props = { attempt: Attempt; seq: number; onFork: (at: number) => void }

export function StepDetail({ attempt, seq, onFork }: Props) {
  const { status, atMs } = markAt(attempt, seq)
  const [started, completed, failed, retrying, verdict] = [
    'node.started',
    'node.completed',
    'node.failed',
    'node.retrying',
    'governance.scored',
  ].map((type) => dataOf(attempt, type, seq))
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
        {/* A node that has started keeps its input, so only a fork from just before it shows it edited state. */}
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
          {retrying && <li>Next attempt after {formatDuration(Number(retrying.delay))}</li>}
        </ul>
      </div>
      <ErrorBox error={error} />
      <Part title="Error details" value={(isObject(error) && error.details) || undefined} />
      <StreamedText attempt={attempt} />
      <Part title="Input" value={started?.input} />
      <Part title="Output" value={completed?.output} />
      <Part title="State change" value={isObject(update) && Object.keys(update).length > 0 ? update : undefined} />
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

const formatScore = (score: unknown) => (typeof score === 'number' ? score.toFixed(2) : 'none')

function Governance({ verdict: { score, passed, threshold, checks } }: { verdict: JsonObject }) {
  return (
    <Part title="Governance">
      <p>
        <span className="badge" data-status={passed ? 'completed' : 'failed'}>
          {passed ? 'passed' : 'below the threshold'}
        </span>{' '}
        Score {formatScore(score)}, threshold {formatScore(threshold)}
      </p>
      {(Array.isArray(checks) ? checks : []).filter(isObject).map(({ name, score, reason, error }) => (
        <div key={String(name)} className="score">
          <span className="clip">{String(name)}</span>
          <meter value={Number(score)} aria-label={String(name)} />
          <span>{formatScore(score)}</span>
          <span className="muted text">{String(reason ?? (isObject(error) ? error.message : ''))}</span>
        </div>
      ))}
    </Part>
  )
}
