import { useQuery } from '@tanstack/react-query'
import { RondoError, type Run } from '../../client/index.ts'
import { loadWorkflow } from '../../graph/compile.ts'
import { api } from '../api.ts'
import { GraphView, type GraphViewProps } from '../graph/GraphView.tsx'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'

/** The workflow that every chat turn runs. It is not in the catalog. */
const CHAT_TURN = {
  name: 'chat',
  nodes: { turn: { type: 'agent', role: 'chat', goal: 'reply' } },
  edges: [{ from: 'start', to: 'turn' }],
}

async function definitionOf({ workflow, version }: Run) {
  try {
    return { workflow: loadWorkflow((await api.catalog.get('workflows', workflow, version)).definition), isChat: false }
  } catch (thrown) {
    if (!(thrown instanceof RondoError) || thrown.status !== 404) throw thrown
    return workflow === CHAT_TURN.name ? { workflow: loadWorkflow(CHAT_TURN), isChat: true } : null
  }
}

/** The version that the run started with; null if it has been deleted. */
export const useDefinition = (run: Run) =>
  useQuery({
    queryKey: ['run-definition', run.workflow, run.version],
    queryFn: () => definitionOf(run),
    staleTime: Infinity,
    structuralSharing: false,
  })

export function RunGraph({ run, ...rest }: { run: Run } & Omit<GraphViewProps, 'workflow'>) {
  const { data, error, refetch } = useDefinition(run)
  if (data) return <GraphView workflow={data.workflow} {...rest} />
  if (data === null)
    return (
      <Empty title="No graph to draw">This version is no longer in the catalog. The timeline has every step.</Empty>
    )
  return error ? <ErrorBox error={error} onRetry={refetch} /> : <Loading />
}
