import { useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import type { RunListing } from '../../client/index.ts'
import { runPath, searchPath } from '../addresses.ts'
import { api } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { Time } from '../ui/Time.tsx'
import { Part } from './Part.tsx'

const SHOWN = 10
const REFRESH_MS = 3000

/** The newest children, after the failed ones, which would be lost among hundreds. */
async function childrenOf(parent_id: string): Promise<RunListing[]> {
  const newest = await api.runs.list({ parent_id, limit: SHOWN })
  const failed = newest.next_cursor ? (await api.runs.list({ parent_id, status: 'failed', limit: SHOWN })).items : []
  return [...new Map([...failed, ...newest.items].map((child) => [child.id, child])).values()]
}

const isFinal = ({ status }: RunListing) => status === 'completed' || status === 'cancelled'

/** `count` is how many children the run's events tell of. The list may lag behind that. */
export function Children({ runId, count }: { runId: string; count: number }) {
  const { data, error, refetch } = useQuery({
    queryKey: ['run-children', runId],
    queryFn: () => childrenOf(runId),
    refetchInterval: ({ state: { data } }) => (data?.length === count && data.every(isFinal) ? false : REFRESH_MS),
  })
  return (
    <Part title="Child runs">
      {!data && !error && <Loading />}
      <ErrorBox error={error} onRetry={refetch} />
      <ul className="entries">
        {data?.map(({ id, workflow, status, labels = {}, created_at }) => (
          <li key={id} className="row">
            <Link href={runPath(id)}>{workflow}</Link>
            <StatusBadge status={status} />
            <span className="muted small text">
              {Object.entries(labels).map(([name, value]) => `${name}: ${value} · `)}
              <Time value={created_at} />
            </span>
          </li>
        ))}
      </ul>
      <p>
        <Link href={searchPath({ parent_id: runId })}>
          {count === 1 ? 'Find it' : `Find all ${count.toLocaleString()}`} in the list of runs
        </Link>
      </p>
    </Part>
  )
}
