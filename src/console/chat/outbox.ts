import { useQueryClient } from '@tanstack/react-query'
import { useEffect, useEffectEvent, useRef } from 'react'
import { messageOf } from '../../base/failure.ts'
import { RondoError } from '../../client/index.ts'
import { newId } from '../once.ts'
import { useSaved } from '../saved.ts'
import { deliver, type Said } from './deliver.ts'
import { chatKey, historyQuery } from './history.ts'

/**
 * Something said that the server has not answered. It has its own idempotency key, since the same words may be meant
 * twice. `after` is the number of the last message before it. With a `failure`, it may or may not have arrived.
 */
export type Outgoing = Said & { key: string; after: number; failure?: string }

export type Outbox = ReturnType<typeof useOutbox>

/** Sends one thing at a time and in order, and keeps each until it is answered, also across a reload. */
export function useOutbox(conversation: string, onRefused: (said: Said, error: RondoError) => void) {
  const [items = [], save] = useSaved<Outgoing[]>(`chat/${conversation}/outbox`)
  const queries = useQueryClient()
  const history = historyQuery(conversation)
  const first = items[0]
  // A caller may have awaited something since the render that it got its function from.
  const latest = useRef(items)
  latest.current = items

  const lastSeq = () => queries.getQueryData(history.queryKey)?.messages.at(-1)?.seq ?? 0
  const replaceFirst = (...others: Outgoing[]) => {
    const all = [...others, ...latest.current.slice(1).map((item) => ({ ...item, after: lastSeq() }))]
    save(all.length > 0 ? all : undefined)
  }

  /** A yes must answer a question that is on screen, so nothing leaves the outbox before the history has been read. */
  async function readAgain() {
    await queries.cancelQueries({ queryKey: chatKey(conversation) })
    await queries.invalidateQueries({ queryKey: chatKey(conversation) })
    const error = queries.getQueryState(history.queryKey)?.error
    if (error) throw new Error(error.message)
  }

  const onAnswered = useEffectEvent(({ key }: Outgoing, next?: Said) =>
    next ? replaceFirst({ ...next, key: `${key}-next`, after: lastSeq() }) : replaceFirst(),
  )
  const onFailed = useEffectEvent((item: Outgoing, thrown: unknown) => {
    // A refusal for a wrong key or for too many requests says nothing of an earlier try.
    if (!(thrown instanceof RondoError) || thrown.status >= 500 || [401, 429].includes(thrown.status))
      return replaceFirst({ ...item, failure: messageOf(thrown) })
    replaceFirst()
    onRefused(item, thrown)
  })
  const start = useEffectEvent(() => {
    if (!first || first.failure) return
    let isLeft = false
    deliver(conversation, first, first.key)
      .then(async (next) => {
        await readAgain()
        if (!isLeft) onAnswered(first, next)
      })
      .catch((thrown) => isLeft || onFailed(first, thrown))
    return () => {
      isLeft = true
    }
  })
  useEffect(() => start(), [first?.key, first?.failure])

  return {
    items,
    add: (said: Said) => save([...latest.current, { ...said, key: newId(), after: lastSeq() }]),
    retry: () => first && replaceFirst({ ...first, failure: undefined }),
    discard: () => replaceFirst(),
    readAgain,
  }
}
