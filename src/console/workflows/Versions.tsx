import { useInfiniteQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { Link } from 'wouter'
import type { Definition, DefinitionVersion } from '../../client/index.ts'
import { api } from '../api.ts'
import { caller } from '../caller.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { Time } from '../ui/Time.tsx'
import { shortVersion } from '../ui/version.ts'
import { DeleteDialog } from './DeleteDialog.tsx'
import { Heading } from './Heading.tsx'
import { VersionDetail } from './VersionDetail.tsx'

function VersionLink({ name, item, isChosen }: { name: string; item: DefinitionVersion; isChosen: boolean }) {
  const { version, current, bundled, published_at } = item
  return (
    <Link href={`/workflows/${name}?version=${version}`} className="row" aria-current={isChosen}>
      <span className="mono">{shortVersion(version)}</span>
      {current && (
        <span className="badge" data-status="completed">
          current
        </span>
      )}
      <span className="muted small">
        {published_at ? <Time value={published_at} /> : bundled ? 'bundled' : 'time not known'}
      </span>
    </Link>
  )
}

/** A workflow's versions, one of which is chosen. */
export function Versions({ published, version }: { published: Definition; version: string }) {
  const { name } = published
  const pages = useInfiniteQuery({
    queryKey: ['workflows', 'versions', name],
    queryFn: ({ pageParam }) => api.catalog.versions('workflows', name, { cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next_cursor }) => next_cursor,
  })
  const items = pages.data?.pages.flatMap((page) => page.items)
  const [toDelete, setToDelete] = useState<Definition>()
  return (
    <div className="page workbench">
      <Heading name={name} published={published}>
        <Link href={`/workflows/${name}`} className="button">
          Source
        </Link>
        <button
          type="button"
          className="danger"
          disabled={caller().access !== 'admin' || published.bundled}
          onClick={() => setToDelete(published)}
        >
          Delete…
        </button>
      </Heading>
      <ErrorBox error={pages.error} onRetry={pages.refetch} />
      {pages.isPending && <Loading />}
      {items && (
        <div className="version-panes">
          <nav className="card flush" aria-label="Versions">
            <ol className="version-list">
              {items.map((item) => (
                <li key={item.version}>
                  <VersionLink name={name} item={item} isChosen={item.version === version} />
                </li>
              ))}
            </ol>
            {pages.hasNextPage && (
              <button type="button" className="ghost" onClick={() => pages.fetchNextPage()}>
                Show older versions
              </button>
            )}
          </nav>
          <VersionDetail published={published} version={version} versions={items.map((item) => item.version)} />
        </div>
      )}
      {toDelete && <DeleteDialog shown={toDelete} onClose={() => setToDelete(undefined)} />}
    </div>
  )
}
