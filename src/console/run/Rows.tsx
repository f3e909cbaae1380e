import { useVirtualizer } from '@tanstack/react-virtual'
import { type ReactNode, useLayoutEffect, useRef } from 'react'

const ROW_HEIGHT = 28

type Props<T> = {
  items: readonly T[]
  /** The index of a row to keep in sight instead of the end. */
  current?: number
  children: (item: T) => ReactNode
}

/** A list that renders only the rows in sight, and stays at its end as it grows unless the user has scrolled up. */
export function Rows<T>({ items, current, children }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null)
  const isAtEnd = useRef(true)
  const count = items.length
  const rows = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  })
  useLayoutEffect(() => {
    if (isAtEnd.current && current === undefined) scroller.current?.scrollTo({ top: count * ROW_HEIGHT })
  }, [count, current])
  useLayoutEffect(() => {
    const list = scroller.current
    if (!list || current === undefined) return
    const top = current * ROW_HEIGHT
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight))
  }, [current])
  const lastTop = useRef(0)
  function onScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement) {
    // Rows may have been added since the list scrolled to its end, so only scrolling up stops it from following.
    if (scrollHeight - scrollTop - clientHeight < ROW_HEIGHT) isAtEnd.current = true
    else if (scrollTop < lastTop.current) isAtEnd.current = false
    lastTop.current = scrollTop
  }
  return (
    <div className="rows" ref={scroller} onScroll={({ currentTarget }) => onScroll(currentTarget)}>
      <ol style={{ height: count * ROW_HEIGHT }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <li key={index} aria-posinset={index + 1} aria-setsize={count} style={{ top: start, height: ROW_HEIGHT }}>
            {children(items[index] as T)}
          </li>
        ))}
      </ol>
    </div>
  )
}
