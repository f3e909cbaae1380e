import { useQuery } from '@tanstack/react-query'
import { useMemo, useState } from 'react'
import { Link, useSearchParams } from 'wouter'
import type { RequestGroup } from '../../client/index.ts'
import { draftSweep } from '../forms/request-drafts.ts'
import { Empty } from '../ui/Empty.tsx'
import { Search } from './Search.tsx'
import { WaitList } from './WaitList.tsx'
import type { Filter } from './waits.ts'
import './inbox.css'

const FILTERS = ['q', 'group', 'workflow', 'user_id'] as const

const queryOf = (values: Record<string, string | undefined>) =>
  new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])))

export default function Inbox() {
  const [params, setParams] = useSearchParams()
  const [groups, setGroups] = useState<RequestGroup[]>([])
  const view = params.get('view') === 'signals' ? 'signals' : undefined
  const search = String(queryOf(Object.fromEntries(FILTERS.map((name) => [name, params.get(name) ?? undefined]))))
  const filter: Filter = useMemo(() => Object.fromEntries(new URLSearchParams(search)), [search])
  useQuery(draftSweep)

  const empty = search ? (
    <Empty title="Nothing matches">
      Names, ids and labels must match in full. <Link href={`/inbox?${queryOf({ view })}`}>Clear the search</Link>
    </Empty>
  ) : view ? (
    <Empty title="No run was found that waits for a signal" />
  ) : (
    <Empty title="Nothing needs an answer">
      Questions from <code>human</code> nodes, escalations and tool approvals appear here as they open.{' '}
      <Link href="/workflows">Run a workflow</Link>
    </Empty>
  )

  return (
    <div className="page inbox">
      <header className="row spread">
        <h1>Inbox</h1>
        <nav className="row" aria-label="Kind of request">
          <Link href={`/inbox?${search}`} className="button" aria-current={view ? undefined : 'page'}>
            Questions
          </Link>
          <Link
            href={`/inbox?${queryOf({ ...filter, group: undefined, view: 'signals' })}`}
            className="button"
            aria-current={view && 'page'}
          >
            Signals
          </Link>
        </nav>
      </header>
      <Search
        filter={filter}
        groups={view ? undefined : groups}
        onSearch={(typed) => setParams(queryOf({ ...typed, view }))}
      />
      <WaitList
        key={`${view} ${search}`}
        filter={filter}
        isSignals={view === 'signals'}
        empty={empty}
        onGroups={setGroups}
      />
    </div>
  )
}
