import './run.css'
import { useQuery } from '@tanstack/react-query'
import { useMemo, useRef, useState } from 'react'
import { Link, useParams } from 'wouter'
import { RondoError, type Run } from '../../client/index.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { type Attempt, boxOf } from './attempt.ts'
import { ForkDialog } from './ForkDialog.tsx'
import { Heading } from './Heading.tsx'
import { Inspector, type Selection, type Tab } from './Inspector.tsx'
import { summarizeNodes } from './node-statuses.ts'
import { Replay } from './Replay.tsx'
import { RunGraph } from './RunGraph.tsx'
import { runQuery } from './run-query.ts'
import { snapshotAt } from './snapshot.ts'
import { Timeline } from './Timeline.tsx'
import { useReplayPosition } from './useReplayPosition.ts'
import { useRunLog } from './useRunLog.ts'

export default function RunScreen() {
  const { id = '' } = useParams()
  const { data, error, refetch } = useQuery(runQuery(id))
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
  const nodes = useMemo(() => summarizeNodes(snapshot), [snapshot])
  // A node picked in the graph shows the attempt that matters most, also as the replay moves.
  const attempt =
    selection?.attempt && selection.attempt.seq <= snapshot.seq
      ? selection.attempt
      : selection && nodes.get(selection.nodeId)?.lead
  const active =
    snapshot.open.at(-1) ?? (run.status === 'failed' ? snapshot.failures.at(-1) : undefined) ?? snapshot.attempts.at(-1)

  function select(next: Selection) {
    setSelection(next)
    setTab('Step')
    // On a phone the inspector is above the graph and the timeline, and may be out of view.
    inspector.current?.scrollIntoView({ block: 'nearest' })
  }
  const selectAttempt = (attempt: Attempt) => select({ nodeId: boxOf(attempt), attempt })

  return (
    <div className="run">
      <Heading
        run={run}
        isCompensated={log.isCompensated}
        onFork={snapshot.seq > 0 ? () => setForkAt(snapshot.seq) : undefined}
      />
      <ErrorBox error={error} onRetry={reconnect} />
      <Replay snapshot={snapshot} last={log.seq} isReplaying={at !== undefined} onMove={moveTo} />
      <div className="run-panes">
        <div className="card flush run-graph">
          <RunGraph
            name={run.workflow}
            version={(at === undefined ? undefined : snapshot.version) ?? run.version}
            statuses={nodes}
            selected={tab === 'Step' ? selection?.nodeId : undefined}
            active={active && boxOf(active)}
            onSelect={(nodeId) => select({ nodeId })}
          />
        </div>
        <Timeline
          log={log}
          snapshot={snapshot}
          isLive={at === undefined && run.ended_at === null}
          selected={tab === 'Step' ? attempt : undefined}
          onSelect={selectAttempt}
        />
        <Inspector
          {...{ run, log, snapshot, nodes, attempt, tab }}
          nodeId={selection?.nodeId}
          at={settledAt && Math.min(settledAt, log.seq || settledAt)}
          ref={inspector}
          onTab={setTab}
          onSelect={selectAttempt}
          onMove={moveTo}
          onFork={setForkAt}
        />
      </div>
      {forkAt !== undefined && <ForkDialog runId={run.id} at={forkAt} onClose={() => setForkAt(undefined)} />}
    </div>
  )
}
