import { Link } from 'wouter'
import type { Run } from '../../client/index.ts'
import { runPath, searchPath } from '../addresses.ts'
import { formatDuration, Time } from '../ui/Time.tsx'
import { shortVersion } from '../ui/version.ts'

const count = (n: number, noun: string) => `${n.toLocaleString()} ${noun}${n === 1 ? '' : 's'}`

/** What a run has used, and links to the runs that it has to do with. */
export function Facts({ run, hasNewer, isCompensated }: { run: Run; hasNewer: boolean; isCompensated: boolean }) {
  const { created_at, ended_at, usage, conversation_id, user_id, parent_id, forked_from, labels = {} } = run
  return (
    <>
      <ul className="facts">
        <li>
          Started <Time value={created_at} />
        </li>
        {ended_at && <li>Took {formatDuration(Date.parse(ended_at) - Date.parse(created_at))}</li>}
        <li>{count(usage.steps, 'step')}</li>
        <li>{count(usage.calls, 'call')}</li>
        {usage.total_tokens > 0 && <li>{count(usage.total_tokens, 'token')}</li>}
        {usage.cost !== null && (
          <li>
            {usage.cost.toLocaleString('en', { style: 'currency', currency: 'USD', maximumSignificantDigits: 3 })}
          </li>
        )}
        <li title={run.version}>
          Version {shortVersion(run.version)}
          {hasNewer && ', not the latest'}
        </li>
        {isCompensated && run.status === 'failed' && <li>Compensated, so it cannot be retried</li>}
      </ul>
      <ul className="facts">
        {forked_from && (
          <li>
            Forked from{' '}
            <Link href={`${runPath(forked_from.run_id)}?at=${forked_from.at}`} title={forked_from.run_id}>
              event {forked_from.at} of its source run
            </Link>
          </li>
        )}
        {parent_id && (
          <li>
            Started by <Link href={runPath(parent_id)}>its parent run</Link>
          </li>
        )}
        {user_id !== null && (
          <li className="clip">
            User <Link href={searchPath({ user_id })}>{user_id}</Link>
          </li>
        )}
        {Object.entries(labels).map(([name, value]) => (
          <li key={name} className="clip">
            <Link href={searchPath({ label: `${name}:${value}` })}>
              {name}: {value}
            </Link>
          </li>
        ))}
        <li className="clip">
          Conversation <Link href={searchPath({ conversation_id })}>{conversation_id}</Link>
        </li>
      </ul>
    </>
  )
}
