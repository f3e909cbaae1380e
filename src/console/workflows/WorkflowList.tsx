import { useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import type { Listing } from '../../client/index.ts'
import { api } from '../api.ts'
import { useVisitState } from '../shell/visit.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { listDrafts } from './drafts.ts'
import { NEW } from './starter.ts'
import { useOtherTabs } from './useDraft.ts'

async function listWorkflows(): Promise<Listing[]> {
  const all: Listing[] = []
  for (let cursor: string | undefined; ; ) {
    const page = await api.catalog.list('workflows', { cursor })
    all.push(...page.items)
    if (page.next_cursor === null) return all
    cursor = page.next_cursor
  }
}

type Entry = Pick<Listing, 'name' | 'description' | 'bundled'> & { hasDraft: boolean; isUnpublished?: boolean }

/** The published workflows, and those of which only a draft exists. */
function withDrafts(published: Listing[]): Entry[] {
  const drafted = new Set(listDrafts().map(({ name }) => name))
  const unpublished = [...drafted].filter((name) => !published.some((listing) => listing.name === name))
  return [
    ...unpublished.map((name) => ({ name, hasDraft: true, isUnpublished: true })),
    ...published.map((listing) => ({ ...listing, hasDraft: drafted.has(listing.name) })),
  ]
}

function DefinitionSet({ title, workflows }: { title: string; workflows: Entry[] }) {
  if (workflows.length === 0) return null
  return (
    <section className="stack">
      <h2>{title}</h2>
      <ul className="workflow-list">
        {workflows.map(({ name, description, hasDraft }) => (
          <li key={name} className="card">
            <div className="row spread">
              <Link href={`/workflows/${name}`}>{name === NEW ? 'Untitled' : name}</Link>
              {hasDraft && (
                <span className="badge" data-status="waiting">
                  draft
                </span>
              )}
            </div>
            <p className="muted">{description}</p>
          </li>
        ))}
      </ul>
    </section>
  )
}

export function WorkflowList() {
  const { data, error, isPending, refetch } = useQuery({ queryKey: ['workflows', 'list'], queryFn: listWorkflows })
  const [filter, setFilter] = useVisitState('filter', '')
  useOtherTabs()
  const wanted = filter.trim().toLowerCase()
  const shown =
    data &&
    withDrafts(data).filter(({ name, description = '' }) => `${name} ${description}`.toLowerCase().includes(wanted))
  return (
    <div className="page">
      <header className="row spread">
        <h1>Workflows</h1>
        <div className="row">
          <input
            type="search"
            aria-label="Filter workflows"
            placeholder="Filter"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
          <Link href={`/workflows/${NEW}`} className="button primary">
            New workflow
          </Link>
        </div>
      </header>
      <ErrorBox error={error} onRetry={refetch} />
      {isPending && <Loading />}
      {shown?.length === 0 && <Empty title="No workflow matches">Try other words, or write a new one.</Empty>}
      <DefinitionSet title="Not published" workflows={shown?.filter(({ isUnpublished }) => isUnpublished) ?? []} />
      <DefinitionSet
        title="Yours"
        workflows={shown?.filter(({ bundled, isUnpublished }) => !bundled && !isUnpublished) ?? []}
      />
      <DefinitionSet title="Bundled" workflows={shown?.filter(({ bundled }) => bundled) ?? []} />
    </div>
  )
}
