import type { TypedEvent } from '../../client/index.ts'
import { Part } from './Part.tsx'

const formatScore = (score: number) => score.toFixed(2)

export function Governance({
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
