import { useQuery } from '@tanstack/react-query'
import { Link, useSearchParams } from 'wouter'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { workflowQuery } from './catalog.ts'
import { OtherDrafts } from './OtherDrafts.tsx'
import { NEW } from './starter.ts'
import { useDraft } from './useDraft.ts'
import { Versions } from './Versions.tsx'
import { Workbench } from './Workbench.tsx'

export default function WorkflowPage({ name }: { name: string }) {
  const { data, error, refetch } = useQuery({ ...workflowQuery(name), enabled: name !== NEW })
  const drafting = useDraft(name)
  const version = useSearchParams()[0].get('version')
  if (data && version) return <Versions published={data} version={version} />
  if (data || name === NEW || (data === null && drafting.shown))
    return <Workbench name={name} published={data ?? undefined} drafting={drafting} />
  if (data === undefined && !error) return <Loading />
  return (
    <div className="page">
      <ErrorBox error={error} onRetry={refetch} />
      {data === null && (
        <>
          <OtherDrafts name={name} drafting={drafting} />
          <Empty title={`There is no workflow named ${name}`}>
            <Link href="/workflows">See the workflows</Link>
          </Empty>
        </>
      )}
    </div>
  )
}
