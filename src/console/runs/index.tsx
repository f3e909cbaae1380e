import './runs.css'
import { Link, useSearchParams } from 'wouter'
import { stringifyJson } from '../../base/json-text.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { BatchProgress } from './BatchProgress.tsx'
import { Filters } from './Filters.tsx'
import { RunList } from './RunList.tsx'
import { readSearch } from './search.ts'
import { useSentBatches } from './sent-batches.ts'

export default function Runs() {
  const { search, fault } = readSearch(useSearchParams()[0])
  const batches = useSentBatches()
  return (
    <div className="page run-list">
      <div className="row spread">
        <h1>Runs</h1>
        <Link href="/workflows" className="button primary">
          Start a run
        </Link>
      </div>
      <Filters />
      {batches.all.map((sent) => (
        <BatchProgress key={sent.id} sent={sent} batches={batches} />
      ))}
      {fault ? (
        <ErrorBox error={fault} />
      ) : (
        <RunList key={stringifyJson(search)} search={search} onConfirmed={batches.start} />
      )}
    </div>
  )
}
