import { useMutation } from '@tanstack/react-query'
import { useLocation } from 'wouter'
import { isTransient } from '../../client/transport.ts'
import { api } from '../api.ts'
import { isConflict, readCurrent } from './catalog.ts'
import type { Draft, Revision } from './drafts.ts'
import { NEW, STARTER } from './starter.ts'
import type { Drafting } from './useDraft.ts'
import { compileAs } from './validation.ts'

/** A name and what it now holds, which is not what the draft began from. */
export type Conflict = { name: string; current?: Revision }

type Outcome = Conflict & { isPublished: boolean }

export const revisionOf = (published?: Revision): Revision | undefined =>
  published && { version: published.version, source: published.source }

/** Whether publishing the draft would replace something that its author has neither seen nor written. */
export function isBehind({ base, sent }: Pick<Draft, 'base' | 'sent'>, current: Revision | undefined): boolean {
  return current?.source !== base?.source && (sent === undefined || current?.source !== sent)
}

/** Publishes if the name still holds `over`. After a refusal or a lost reply, what it holds tells what happened. */
async function publishOver(over: Revision | undefined, name: string, source: string): Promise<Outcome> {
  const precondition = over ? { ifMatch: over.version } : { createOnly: true }
  try {
    const { version } = await api.catalog.publish('workflows', name, source, precondition)
    await readCurrent(name)
    return { name, current: { version, source }, isPublished: true }
  } catch (thrown) {
    if (!isConflict(thrown) && !isTransient(thrown)) throw thrown
    const current = await readCurrent(name)
    const isPublished = current?.source === source
    if (!isPublished && !isConflict(thrown)) throw thrown
    return { name, current, isPublished }
  }
}

/** Publishes the draft that is shown on the page of `pageName`. */
export function usePublishing(pageName: string, drafting: Drafting) {
  const [, navigate] = useLocation()

  const { mutate, data, ...state } = useMutation({
    async mutationFn(accepted?: Conflict): Promise<Outcome> {
      if (!drafting.shown && pageName === NEW) drafting.begin(STARTER)
      const { source = '', base, sent } = drafting.shown ?? {}
      const compiled = compileAs(pageName === NEW ? undefined : pageName, source)
      if (!compiled.ok) throw new Error('Nothing was published. Mend the errors in the source first.')
      const { name } = compiled.value
      const isRenamed = name !== pageName

      const current = await readCurrent(name)
      const expected = accepted ? accepted.current : isRenamed ? undefined : base
      let outcome: Outcome = { name, current, isPublished: current?.source === source }
      if (!outcome.isPublished && !isBehind({ base: expected, sent }, current)) {
        drafting.change({ sent: source, ...(!isRenamed && { base: revisionOf(current) }) })
        outcome = await publishOver(current, name, source)
      }
      if (!outcome.isPublished) return outcome

      // What was typed while the request was under way stays a draft.
      if (drafting.shown?.source === source) drafting.remove()
      else if (drafting.shown?.sent === source)
        drafting.change({ name, base: revisionOf(outcome.current), sent: undefined })
      return outcome
    },
  })

  /** With a conflict, it replaces what that conflict showed. */
  function publish(accepted?: Conflict) {
    mutate(accepted, {
      onSuccess({ name, isPublished }) {
        if (isPublished && name !== pageName) navigate(`/workflows/${name}`, { replace: pageName === NEW })
      },
    })
  }

  const { error, isPending, reset } = state
  return {
    publish,
    error,
    isPending,
    reset,
    isPublished: data?.isPublished,
    conflict: data?.isPublished ? undefined : data,
  }
}
