import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { Ref } from 'react'
import type { Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { JsonView } from '../ui/JsonView.tsx'
import { type Attempt, boxOf } from './attempt.ts'
import { Children } from './Children.tsx'
import { Failures } from './Failures.tsx'
import type { RunLog } from './log.ts'
import type { NodeSummary } from './node-statuses.ts'
import { Part, StreamedText } from './Part.tsx'
import { Requests } from './Requests.tsx'
import { Rows } from './Rows.tsx'
import { StepDetail } from './StepDetail.tsx'
import type { Snapshot } from './snapshot.ts'

const TABS = ['Run', 'Step', 'Events'] as const
/** A wide map can have thousands of calls streaming. */
const SHOWN_AT_ONCE = 10

export type Tab = (typeof TABS)[number]
export type Selection = { nodeId: string; attempt?: Attempt }

interface Props {
  run: Run
  log: RunLog
  snapshot: Snapshot
  nodes: Map<string, NodeSummary>
  /** The event being replayed. */
  at?: number
  nodeId?: string
  attempt?: Attempt
  tab: Tab
  onTab: (tab: Tab) => void
  onSelect: (attempt: Attempt) => void
  onMove: (at: number) => void
  onFork: (at: number) => void
  ref: Ref<HTMLElement>
}

export function Inspector(props: Props) {
  const { run, snapshot, nodes, nodeId, attempt, tab, onTab, onSelect, onFork, ref } = props
  return (
    <section className="card flush inspector" aria-label="Details" ref={ref}>
      <div className="inspector-tabs">
        {TABS.map((name) => (
          <button key={name} type="button" aria-pressed={name === tab} onClick={() => onTab(name)}>
            {name}
            {name === 'Run' && run.waiting.length > 0 && (
              <span className="badge" data-status="waiting">
                {run.waiting.length} open
              </span>
            )}
          </button>
        ))}
      </div>
      {/* Hidden, not unmounted, so that a half-written answer survives a switch of tabs. */}
      <div className="inspector-body" hidden={tab !== 'Run'}>
        <Overview {...props} />
      </div>
      {tab === 'Step' && (
        <div className="inspector-body">
          {attempt ? (
            <StepDetail
              key={attempt.seq}
              conversation={run.conversation_id}
              failedBeside={nodes.get(boxOf(attempt))?.failed ?? []}
              {...{ attempt, snapshot, onSelect, onFork }}
            />
          ) : nodeId ? (
            <Empty title={`${nodeId} has not run`} />
          ) : (
            <Empty title="No step is selected">Pick one in the graph or the timeline.</Empty>
          )}
        </div>
      )}
      {tab === 'Events' && <Events {...props} />}
    </section>
  )
}

function Overview({ run, log, snapshot, at, onSelect }: Props) {
  const past = useQuery({
    queryKey: ['run-state', run.id, at],
    queryFn: ({ signal }) => api.runs.state(run.id, at, { signal }),
    enabled: at !== undefined,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 10_000,
  })
  const isLatest = at === undefined
  const streaming = isLatest ? snapshot.open.filter(({ texts, reasoning }) => texts.size + reasoning.size > 0) : []
  return (
    <>
      <Requests run={run} />
      {streaming.slice(0, SHOWN_AT_ONCE).map((attempt) => (
        <StreamedText key={attempt.seq} attempt={attempt} />
      ))}
      {isLatest && <ErrorBox error={run.error} />}
      {/* Latest first, so that the one that stopped the run is in sight. */}
      <Failures title="Failed steps" attempts={snapshot.failures.toReversed()} onSelect={onSelect} />
      {log.children > 0 && <Children runId={run.id} count={log.children} />}
      {isLatest && <Part title="Error details" value={run.error?.details ?? undefined} />}
      {isLatest && run.status === 'completed' && <Part title="Output" value={run.output} />}
      {isLatest ? (
        <Part title="State" value={Object.keys(run.state).length > 0 ? run.state : undefined} />
      ) : (
        <Part title={`State at event ${past.data?.seq ?? at}`} value={past.data?.state} />
      )}
      <ErrorBox error={past.error} onRetry={past.refetch} />
      <Part title="Input" value={run.input} />
      <Part title="Id">
        <code className="text muted">{run.id}</code>
      </Part>
    </>
  )
}

function Events({ log, snapshot, onMove }: Props) {
  return (
    <div className="events">
      <Rows items={log.events} current={snapshot.seq < log.seq ? snapshot.seq - 1 : undefined}>
        {({ seq, type, path }) => (
          <button type="button" aria-pressed={seq === snapshot.seq} onClick={() => onMove(seq)}>
            <span className="muted">{seq}</span> {type} <span className="muted clip">{path}</span>
          </button>
        )}
      </Rows>
      <div className="inspector-body">{snapshot.event && <JsonView key={snapshot.seq} value={snapshot.event} />}</div>
    </div>
  )
}
