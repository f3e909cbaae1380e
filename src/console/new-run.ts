import { runPath } from './addresses.ts'
import { isUnanswered, sendOnce } from './once.ts'
import { navigate } from './shell/hash.ts'
import { currentVisit, remember, useVisitState } from './shell/visit.ts'

// A start whose reply was lost is repeated by the next one like it, however much later that comes. The run that this
// gives may be an old one, so its page says so.

const IS_REPEAT = 'is repeat'

export type NewRun = { id: string; isRepeat: boolean }

/** `sendOnce` for a request that makes a run. */
export async function startOnce(...[what, send]: Parameters<typeof sendOnce<{ id: string }>>): Promise<NewRun> {
  const isRepeat = isUnanswered(what)
  const { id } = await sendOnce(what, send)
  return { id, isRepeat }
}

export function openNewRun({ id, isRepeat }: NewRun): void {
  navigate(runPath(id))
  remember(currentVisit(), IS_REPEAT, isRepeat)
}

/** Whether the run on screen was opened by a repeat. */
export const useIsRepeat = (): boolean => useVisitState(IS_REPEAT, false)[0]
