import { queryOptions } from '@tanstack/react-query'
import { RondoError, type Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { type Saved, saved } from '../saved.ts'

// The half-typed answers to requests are kept in one list, so that those of closed requests can be found and dropped.

type Kept = { run: string; request: string; part: string; value: unknown }

const list = () => saved<Kept[]>('request-drafts')
const all = () => list().read() ?? []

function replace(isReplaced: (kept: Kept) => boolean, ...added: Kept[]) {
  const next = [...all().filter((kept) => !isReplaced(kept)), ...added]
  list().write(next.length > 0 ? next : undefined)
}

/** Where one part of the answer to a request is kept while it is typed. */
export function requestDraft<T>(run: string, request: string, part: 'answer' | 'reason'): Saved<T> {
  const isIt = (kept: Kept) => kept.run === run && kept.request === request && kept.part === part
  return {
    read: () => all().find(isIt)?.value as T | undefined,
    write: (value) => (value === undefined ? replace(isIt) : replace(isIt, { run, request, part, value })),
  }
}

export const dropDrafts = (run: string, request: string): void =>
  replace((kept) => kept.run === run && kept.request === request)

/** Undefined if the run has been deleted. */
export async function findRun(id: string): Promise<Run | undefined> {
  try {
    return await api.runs.get(id)
  } catch (thrown) {
    if (thrown instanceof RondoError && thrown.status === 404) return undefined
    throw thrown
  }
}

/** Drops the drafts of requests that closed while no card showed them. */
export const draftSweep = queryOptions({
  queryKey: ['draft-sweep'],
  staleTime: 60_000,
  async queryFn() {
    for (const [run, drafts] of Map.groupBy(all(), ({ run }) => run)) {
      const open = new Set((await findRun(run))?.waiting.map(({ id }) => id))
      for (const { request } of drafts) if (!open.has(request)) dropDrafts(run, request)
    }
    return null
  },
})
