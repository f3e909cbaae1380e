import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { Link } from 'wouter'
import type { Listing } from '../../client/index.ts'
import { api } from '../api.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { NEW } from './starter.ts'

export async function listWorkflows(): Promise<Listing[]> {
  const all: Listing[] = []
  for (let cursor: string | undefined; ; ) {
    const page = await api.catalog.list('workflows', { cursor })
    all.push(...page.items)
    if (page.next_cursor === null) return all
    cursor = page.next_cursor
  }
}

function DefinitionSet({ title, workflows }: { title: string; workflows: Listing[] }) {
  if (workflows.length === 0) return null
  return (
    <section className="stack">
      <h2>{title}</h2>
      <ul className="workflow-list">
        {workflows.map(({ name, description }) => (
          <li key={name} className="card">
            <Link href={`/workflows/${name}`}>{name}</Link>
            <p className="muted">{description}</p>
          </li>
        ))}
      </ul>
    </section>
  )
}

export function WorkflowList() {
  const { data, error, isPending, refetch } = useQuery({ queryKey: ['workflows', 'list'], queryFn: listWorkflows })
  const [filter, setFilter] = useState('')
  const wanted = filter.trim().toLowerCase()
  const shown = data?.filter(({ name, description = '' }) => `${name} ${description}`.toLowerCase().includes(wanted))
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
      <DefinitionSet title="Yours" workflows={shown?.filter(({ bundled }) => !bundled) ?? []} />
      <DefinitionSet title="Bundled" workflows={shown?.filter(({ bundled }) => bundled) ?? []} />
    </div>
  )
}
