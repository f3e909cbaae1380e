import { Link } from 'wouter'
import { runPath } from '../addresses.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import { type Attempt, dataOf, isActive, resendsOf, statusAt, tokensOf } from './attempt.ts'
import { Failures } from './Failures.tsx'
import { Files } from './Files.tsx'
import { Governance } from './Governance.tsx'
import { Part, StreamedText } from './Part.tsx'
import { type Snapshot, statusIn } from './snapshot.ts'
import { ToolCalls } from './ToolCalls.tsx'

interface Props {
  conversation: string
  attempt: Attempt
  snapshot: Snapshot
  /** The failed attempts that share its node in the graph. */
  failedBeside: Attempt[]
  onSelect: (attempt: Attempt) => void
  onFork: (at: number) => void
}

export function StepDetail({ conversation, attempt, snapshot, failedBeside, onSelect, onFork }: Props) {
  const { seq } = snapshot
  const completed = dataOf(attempt, 'node.completed', seq)
  const verdict = dataOf(attempt, 'governance.scored', seq)
  const error = dataOf(attempt, 'node.failed', seq)?.error ?? completed?.error
  const update = completed?.update
  const events = attempt.events.filter((event) => event.seq <= seq)
  const activity = events.filter(({ type }) => !/^(node|governance|tool|child)\./.test(type))
  return (
    <>
      <div className="run-heading">
        <div className="row">
          <h2 className="text">{attempt.path}</h2>
          <StatusBadge status={statusIn(snapshot, attempt)} />
        </div>
        {/* A node that has started keeps its input, so fork just before it to let it see edited state. */}
        <button type="button" onClick={() => onFork(Math.max(1, attempt.seq - 1))}>
          Fork from this step
        </button>
        <StepFacts attempt={attempt} seq={seq} />
      </div>
      <ErrorBox error={error} />
      <Failures title="Failed inside" attempts={snapshot.failuresInside.get(attempt) ?? []} onSelect={onSelect} />
      <Failures
        title="Also failed here"
        attempts={failedBeside.filter((each) => each !== attempt)}
        onSelect={onSelect}
      />
      <Part title="Error details" value={error?.details || undefined} />
      {resendsOf(attempt, seq).map(({ seq, data: { error } }) => (
        <p key={seq} className="muted text">
          Its call was sent again {error.code === 'interrupted' ? 'after a restart' : `after this: ${error.message}`}.
        </p>
      ))}
      <StreamedText attempt={attempt} />
      <ToolCalls attempt={attempt} seq={seq} />
      <Files conversation={conversation} events={events} />
      <Part title="Input" value={dataOf(attempt, 'node.started', seq)?.input} />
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

function StepFacts({ attempt, seq }: { attempt: Attempt; seq: number }) {
  const { child, startMs } = attempt
  const { status, atMs } = statusAt(attempt, seq)
  const started = dataOf(attempt, 'node.started', seq)
  const completed = dataOf(attempt, 'node.completed', seq)
  const delay = dataOf(attempt, 'node.retrying', seq)?.delay
  const tokens = tokensOf(attempt, seq)
  const reasoningTokens = completed?.tokens?.reasoning_tokens
  return (
    <ul className="facts">
      {started && <li>{[started.type, started.protocol].filter(Boolean).join(' · ')}</li>}
      <li>
        Attempt {attempt.number}
        {attempt.kind === 'resumption' && ', resumed'}
      </li>
      <li>
        Started <Time value={new Date(startMs).toISOString()} />
      </li>
      {!isActive(status) && <li>Took {formatDuration(atMs - startMs)}</li>}
      {tokens > 0 && (
        <li>
          {tokens.toLocaleString()} tokens{reasoningTokens ? `, ${reasoningTokens.toLocaleString()} for reasoning` : ''}
        </li>
      )}
      {typeof completed?.first_token_ms === 'number' && (
        <li>First token after {formatDuration(completed.first_token_ms)}</li>
      )}
      {dataOf(attempt, 'model.returned', seq)?.finish === 'length' && (
        <li>The answer was cut off at the token limit</li>
      )}
      {delay ? <li>Next attempt after {formatDuration(delay)}</li> : null}
      {child && child.seq <= seq && (
        <li>
          Child run <Link href={runPath(child.id)}>{child.workflow}</Link>
        </li>
      )}
    </ul>
  )
}
