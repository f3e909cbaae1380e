import { useEffect, useEffectEvent, useState } from 'react'
import { useSearchParams } from 'wouter'

const SETTLE_MS = 120

type Move = { at: number | undefined }

/**
 * The number of the event being replayed, kept in `?at=`; undefined follows the run. `at` changes at once, and
 * `settledAt` only when the slider rests, since browsers limit URL changes and each state costs the server a replay.
 */
export function useReplayPosition() {
  const [params, setParams] = useSearchParams()
  const [moving, setMoving] = useState<Move>()
  const given = Number(params.get('at'))
  const settledAt = Number.isSafeInteger(given) && given > 0 ? given : undefined
  const settle = useEffectEvent((move: Move) => {
    setParams(move.at === undefined ? {} : { at: String(move.at) }, { replace: true })
    // Keep a newer move, which may not have rendered yet.
    setMoving((latest) => (latest === move ? undefined : latest))
  })
  useEffect(() => {
    if (!moving) return
    const timer = setTimeout(() => settle(moving), SETTLE_MS)
    return () => clearTimeout(timer)
  }, [moving])
  return { at: moving ? moving.at : settledAt, settledAt, moveTo: (at: number | undefined) => setMoving({ at }) }
}
