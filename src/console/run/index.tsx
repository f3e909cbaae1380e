import './run.css'
import { useQuery } from '@tanstack/react-query'
import { useMemo, useRef, useState } from 'react'
import { Link, useParams } from 'wouter'
import { RondoError, type Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { ForkDialog } from './ForkDialog.tsx'
import { Heading } from './Heading.tsx'
import { Inspector, type Selection, type Tab } from './Inspector.tsx'
import { Replay } from './Replay.tsx'
import { RunGraph } from './RunGraph.tsx'
import { snapshotAt } from './snapshot.ts'
import { Timeline } from './Timeline.tsx'
import { useReplayPosition } from './useReplayPosition.ts'
import { runKey, useRunLog } from './useRunLog.ts'

const REFRESH_MS = 1500

export default function RunScreen() {
  const { id = '' } = useParams()
  const { data, error, refetch } = useQuery({
    queryKey: runKey(id),
    queryFn: ({ signal }) => api.runs.get(id, { signal }),
    // Events announce a change of status, but not of state or usage.
    refetchInterval: ({ state }) => state.data?.status === 'running' && REFRESH_MS,
  })
  if (error instanceof RondoError && error.status === 404)
    return (
      <Empty title="No such run">
        It may have been erased, or belong to another tenant. <Link href="/runs">See all runs</Link>
      </Empty>
    )
  if (data) return <RunView key={id} run={data} />
  return <div className="page">{error ? <ErrorBox error={error} onRetry={refetch} /> : <Loading />}</div>
}

function RunView({ run }: { run: Run }) {
  const { view, error, reconnect } = useRunLog(run)
  const { at, settledAt, moveTo } = useReplayPosition()
  const [selection, setSelection] = useState<Selection>()
  const [tab, setTab] = useState<Tab>('Run')
  const [forkAt, setForkAt] = useState<number>()
  const inspector = useRef<HTMLElement>(null)
  const snapshot = useMemo(() => snapshotAt(view.log, at), [view, at])
  const { log } = view
  // A node picked in the graph shows its latest attempt, also as the replay moves.
  const attempt =
    selection?.attempt && selection.attempt.seq <= snapshot.seq
      ? selection.attempt
      : snapshot.attempts.findLast(({ nodeId }) => nodeId === selection?.nodeId)

  function select(next: Selection) {
    setSelection(next)
    setTab('Step')
    // On a phone the inspector is above the graph and the timeline, and may be out of view.
    inspector.current?.scrollIntoView({ block: 'nearest' })
  }

  return (
    <div className="run">
      <Heading run={run} onFork={snapshot.seq > 0 ? () => setForkAt(snapshot.seq) : undefined} />
      <ErrorBox error={error} onRetry={reconnect} />
      <Replay snapshot={snapshot} last={log.seq} isReplaying={at !== undefined} onMove={moveTo} />
      <div className="run-panes">
        <div className="card flush run-graph">
          <RunGraph
            run={run}
            statuses={snapshot.statuses}
            selected={tab === 'Step' ? selection?.nodeId : undefined}
            active={(snapshot.open.at(-1) ?? snapshot.attempts.at(-1))?.nodeId}
            onSelect={(nodeId) => select({ nodeId })}
          />
        </div>
        <Timeline
          log={log}
          snapshot={snapshot}
          isLive={at === undefined && run.ended_at === null}
          selected={tab === 'Step' ? attempt : undefined}
          onSelect={(attempt) => select({ nodeId: attempt.nodeId, attempt })}
        />
        <Inspector
          {...{ run, log, snapshot, attempt, tab }}
          nodeId={selection?.nodeId}
          at={settledAt && Math.min(settledAt, log.seq || settledAt)}
          ref={inspector}
          onTab={setTab}
          onMove={moveTo}
          onFork={setForkAt}
        />
      </div>
      {forkAt !== undefined && <ForkDialog runId={run.id} at={forkAt} onClose={() => setForkAt(undefined)} />}
    </div>
  )
}
