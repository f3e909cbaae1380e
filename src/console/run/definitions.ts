import { useQuery } from '@tanstack/react-query'
import { RondoError, type Run } from '../../client/index.ts'
import { loadWorkflow } from '../../graph/compile.ts'
import { api } from '../api.ts'

const LATEST_REFRESH_MS = 15_000

/** The workflow that every chat turn runs. It is not in the catalog. */
const CHAT_TURN = {
  name: 'chat',
  nodes: { turn: { type: 'agent', role: 'chat', goal: 'reply' } },
  edges: [{ from: 'start', to: 'turn' }],
}

const findWorkflow = (name: string, version?: string) =>
  api.catalog.get('workflows', name, version).catch((thrown) => {
    if (thrown instanceof RondoError && thrown.status === 404) return null
    throw thrown
  })

async function definitionOf(name: string, version: string) {
  const found = await findWorkflow(name, version)
  if (found) return { workflow: loadWorkflow(found.definition), isChat: false }
  return name === CHAT_TURN.name ? { workflow: loadWorkflow(CHAT_TURN), isChat: true } : null
}

/** One version of a workflow; null if it has been deleted. */
export const useDefinition = (name: string, version: string) =>
  useQuery({
    queryKey: ['run-definition', name, version],
    queryFn: () => definitionOf(name, version),
    staleTime: Infinity,
    structuralSharing: false,
  })

/** The workflow's latest version, if the run is on another and could move to it now. */
export function useNewerVersion({ workflow, version, status }: Run): string | undefined {
  const isChat = useDefinition(workflow, version).data?.isChat
  const canMove = !isChat && (status === 'failed' || status === 'waiting' || status === 'queued')
  const { data } = useQuery({
    // With the run's version in the key, a run that has just moved is not compared with an older answer.
    queryKey: ['run-latest-version', workflow, version],
    queryFn: async () => (await findWorkflow(workflow))?.version ?? null,
    enabled: canMove,
    refetchInterval: LATEST_REFRESH_MS,
  })
  return canMove && data && data !== version ? data : undefined
}
