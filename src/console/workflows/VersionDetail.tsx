import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { useSearchParams } from 'wouter'
import type { Definition } from '../../client/index.ts'
import { caller } from '../caller.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { shortVersion } from '../ui/version.ts'
import { versionQuery } from './catalog.ts'
import { Diff } from './Diff.tsx'
import { type Rollback, RollbackDialog } from './RollbackDialog.tsx'

interface Props {
  published: Definition
  version: string
  /** Newest first. */
  versions: string[]
}

/** How a version differs from the one in `?from=`, or else from the one before it. */
export function VersionDetail({ published, version, versions }: Props) {
  const [params, setParams] = useSearchParams()
  const from = params.get('from') ?? versions.find((_, index) => versions[index - 1] === version) ?? ''
  const chosen = useQuery(versionQuery(published.name, version))
  const other = useQuery({ ...versionQuery(published.name, from), enabled: from !== '' })
  const before = from === '' ? '' : other.data?.source
  const error = chosen.error ?? other.error
  const [rollback, setRollback] = useState<Rollback>()
  const isCurrent = version === published.version
  return (
    <section className="card stack" aria-label="Chosen version">
      <div className="row spread">
        <h2>
          Version {shortVersion(version)} {isCurrent && 'is current'}
        </h2>
        <button
          type="button"
          disabled={isCurrent || !chosen.data || caller().access !== 'admin'}
          onClick={() => chosen.data && setRollback({ from: published, to: chosen.data })}
        >
          Roll back to this…
        </button>
      </div>
      <label className="row">
        Compare with
        <select value={from} onChange={({ target }) => setParams({ version, from: target.value }, { replace: true })}>
          <option value="">Nothing: show all of it</option>
          {[...new Set([...versions, from])]
            .filter((each) => each !== '' && each !== version)
            .map((each) => (
              <option key={each} value={each}>
                {shortVersion(each)} {each === published.version && '(current)'}
              </option>
            ))}
        </select>
      </label>
      <ErrorBox error={error} onRetry={chosen.error ? chosen.refetch : other.refetch} />
      {chosen.data && before !== undefined ? (
        <Diff
          title={from ? `From ${shortVersion(from)} to ${shortVersion(version)}` : 'Its source'}
          before={before}
          after={chosen.data.source}
        />
      ) : (
        !error && <Loading />
      )}
      {rollback && <RollbackDialog {...rollback} onClose={() => setRollback(undefined)} />}
    </section>
  )
}
