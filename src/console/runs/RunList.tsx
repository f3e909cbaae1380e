import { useState } from 'react'
import type { BatchRequest } from '../../client/index.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import type { Choice } from './actions.ts'
import { ConfirmBatch } from './ConfirmBatch.tsx'
import { RunTable } from './RunTable.tsx'
import type { Search } from './search.ts'
import { useSelection } from './selection.ts'
import { Toolbar } from './Toolbar.tsx'
import { useRows } from './useRows.ts'

export function RunList({ search, onConfirmed }: { search: Search; onConfirmed: (request: BatchRequest) => void }) {
  const { list, older, showArrivals } = useRows(search)
  const rows = list.data
  const selection = useSelection(search, rows?.items ?? [])
  const [choice, setChoice] = useState<Choice>()
  if (!rows) return list.error ? <ErrorBox error={list.error} onRetry={list.refetch} /> : <Loading />
  const cursor = rows.next_cursor

  function onClose(request?: BatchRequest) {
    setChoice(undefined)
    if (!request) return
    selection.tick([])
    onConfirmed(request)
  }

  return (
    <>
      {rows.items.length === 0 ? (
        <NoRuns isSearch={Object.keys(search).length > 0} />
      ) : (
        <div>
          <Toolbar
            rows={rows}
            selection={selection}
            onAction={(action) => setChoice({ action, search, ticked: selection.isAll ? undefined : selection.ticked })}
            onShowArrivals={() => {
              showArrivals()
              scrollTo(0, 0)
            }}
          />
          <div className="card flush">
            <RunTable rows={rows.items} selection={selection} />
          </div>
        </div>
      )}
      {cursor && (
        <button type="button" aria-disabled={older.isPending} onClick={() => older.isPending || older.mutate(cursor)}>
          Show older runs
        </button>
      )}
      {/* Below the rows, which a failed refresh would otherwise push down. */}
      <div className="run-list-error">
        <ErrorBox error={list.error ?? older.error} />
      </div>
      {choice && <ConfirmBatch choice={choice} onClose={onClose} />}
    </>
  )
}

function NoRuns({ isSearch }: { isSearch: boolean }) {
  return (
    <div className="card flush">
      {isSearch ? (
        <Empty title="No runs match">Ids, names and values must match in full.</Empty>
      ) : (
        <Empty title="No runs yet">
          Start one from a workflow, or with <code>POST /v1/runs</code>.
        </Empty>
      )}
    </div>
  )
}
