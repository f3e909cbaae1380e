import { useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef, useState } from 'react'
import type { RunListing, TypedStoredEvent } from '../../client/index.ts'
import { api } from '../api.ts'
import { eventsWhileVisible } from '../run-events.ts'
import { chatKey } from './history.ts'
import { foldTurn, NEW_TURN, type Progress } from './turn.ts'

const REFRESH_MS = 3_000

async function* storedEvents(id: string, after: number): AsyncGenerator<TypedStoredEvent> {
  for (let cursor: string | null = String(after); cursor !== null; ) {
    const page = await api.runs.history(id, { after: Number(cursor) })
    yield* page.items
    cursor = page.next_cursor
  }
}

/**
 * A turn that is under way, built from its events. A browser has only six connections to a host, so all turns but those
 * that are `isStreamed` ask for news from time to time. A hidden tab does neither.
 */
export function useLiveTurn({ id, conversation_id }: RunListing, isStreamed: boolean) {
  const [turn, setTurn] = useState(NEW_TURN)
  const [error, setError] = useState<unknown>()
  const after = useRef(0)
  const queries = useQueryClient()

  useEffect(() => {
    const leaving = new AbortController()
    const { signal } = leaving
    async function read() {
      if (!isStreamed && document.hidden) return
      for await (const event of isStreamed
        ? eventsWhileVisible(id, after.current, signal, true)
        : storedEvents(id, after.current)) {
        if (signal.aborted) return
        after.current = event.seq ?? after.current
        setTurn((before) => foldTurn(before, event))
      }
      if (isStreamed) await queries.invalidateQueries({ queryKey: chatKey(conversation_id) })
    }
    async function keepReading() {
      while (!signal.aborted) {
        const thrown = await read().catch((thrown) => thrown)
        if (!signal.aborted) setError(thrown)
        await new Promise((resolve) => setTimeout(resolve, REFRESH_MS))
      }
    }
    void keepReading()
    return () => leaving.abort()
  }, [id, conversation_id, isStreamed, queries])

  return { ...turn, error }
}

/** The steps that a person rejected in an ended turn's workflows, by tool call. Its messages do not tell of them. */
export function useRejections(run: RunListing | undefined): Map<string, Progress[]> {
  const { data = [] } = useQuery({
    queryKey: ['rejections', run?.id, run?.ended_at],
    async queryFn() {
      let turn = NEW_TURN
      for await (const event of storedEvents(run?.id ?? '', 0)) turn = foldTurn(turn, event)
      return turn.parts.filter((part) => part.kind === 'tool')
    },
    enabled: Boolean(run?.ended_at),
    staleTime: Infinity,
  })
  return new Map(data.map(({ id, steps }) => [id, steps.filter(({ status }) => status === 'rejected')]))
}
