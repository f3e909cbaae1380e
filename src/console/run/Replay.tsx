import { useEffect, useEffectEvent, useState } from 'react'
import type { Snapshot } from './snapshot.ts'

const TICK_MS = 350

type Props = { snapshot: Snapshot; last: number; isReplaying: boolean; onMove: (at: number | undefined) => void }

export function Replay({ snapshot: { seq, event }, last, isReplaying, onMove }: Props) {
  const [isPlaying, setPlaying] = useState(false)
  const moveTo = (at: number) => onMove(at < last ? at : undefined)
  const tick = useEffectEvent(() => {
    moveTo(seq + 1)
    if (seq + 1 >= last) setPlaying(false)
  })
  useEffect(() => {
    if (!isPlaying) return
    const timer = setInterval(() => tick(), TICK_MS)
    return () => clearInterval(timer)
  }, [isPlaying])

  function toggle() {
    if (!isPlaying && !isReplaying) moveTo(1)
    setPlaying(!isPlaying)
  }

  const caption = event ? `${event.type} ${event.path ?? ''}` : 'No events yet'
  return (
    <div className="card replay">
      <button
        type="button"
        className="ghost icon"
        aria-label={isPlaying ? 'Pause' : 'Play'}
        disabled={last < 2}
        data-repeats
        onClick={toggle}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d={isPlaying ? 'M5.500 3v10M10.500 3v10' : 'M5 3v10l8-5z'} />
        </svg>
      </button>
      <input
        type="range"
        aria-label="Replay"
        aria-valuetext={`Event ${seq} of ${last}: ${caption}`}
        min={1}
        max={Math.max(1, last)}
        value={seq}
        disabled={last < 2}
        onChange={({ target }) => moveTo(target.valueAsNumber)}
      />
      <span className="replay-count">
        {seq.toLocaleString()} / {last.toLocaleString()}
      </span>
      <code className="replay-caption clip muted wide-only">{caption}</code>
      <button type="button" disabled={!isReplaying} onClick={() => onMove(undefined)}>
        Latest
      </button>
    </div>
  )
}
