import { GraphView, type GraphViewProps } from '../graph/GraphView.tsx'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { useDefinition } from './definitions.ts'

type Props = { name: string; version: string } & Omit<GraphViewProps, 'workflow'>

export function RunGraph({ name, version, ...rest }: Props) {
  const { data, error, refetch } = useDefinition(name, version)
  if (data) return <GraphView key={version} workflow={data.workflow} {...rest} />
  if (data === null)
    return (
      <Empty title="No graph to draw">This version is no longer in the catalog. The timeline has every step.</Empty>
    )
  return error ? <ErrorBox error={error} onRetry={refetch} /> : <Loading />
}
