import { useReactFlow } from '@xyflow/react'
import { type RefObject, useCallback, useEffect, useRef, useState } from 'react'
import type { Drawing } from './layout.ts'

const MARGIN = 24
/** Below this zoom, names are hard to read, so a large graph opens at its start and is not fitted to the frame. */
const READABLE_ZOOM = 0.65

/** Fits the drawing to its frame until the user pans or zooms, and keeps the box `watched` in view. */
export function useCamera(frame: RefObject<HTMLElement | null>, drawing: Drawing, watched: string | undefined) {
  const { setViewport, getViewport, viewportInitialized } = useReactFlow()
  const [{ width, height }, setSize] = useState({ width: 0, height: 0 })
  const isManual = useRef(false)
  const fittingZoom = Math.min(1.1, (width - 2 * MARGIN) / drawing.width, (height - 2 * MARGIN) / drawing.height)
  const isReady = viewportInitialized && width > 0

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect))
    if (frame.current) observer.observe(frame.current)
    return () => observer.disconnect()
  }, [frame])

  useEffect(() => {
    if (!isReady || isManual.current) return
    const zoom = Math.max(READABLE_ZOOM, fittingZoom)
    const start = drawing.boxes[0]
    const middle = drawing.width * zoom <= width || !start ? drawing.width / 2 : start.x + start.width / 2
    setViewport({ x: width / 2 - middle * zoom, y: Math.max(MARGIN, (height - drawing.height * zoom) / 2), zoom })
  }, [isReady, drawing, fittingZoom, width, height, setViewport])

  const reveal = useCallback(
    (id: string | undefined) => {
      const box = drawing.boxes.find((box) => box.id === id)
      if (!box) return
      const { x, y, zoom } = getViewport()
      const along = (offset: number, from: number, length: number, room: number) =>
        offset + from * zoom >= 0 && offset + (from + length) * zoom <= room
          ? offset
          : Math.max(MARGIN, (room - length * zoom) / 2) - from * zoom
      setViewport({ x: along(x, box.x, box.width, width), y: along(y, box.y, box.height, height), zoom })
    },
    [drawing, width, height, getViewport, setViewport],
  )

  useEffect(() => {
    if (isReady) reveal(watched)
  }, [isReady, watched, reveal])

  function onMove(event: unknown) {
    if (event) isManual.current = true
  }
  return { reveal, onMove, isCropped: isReady && fittingZoom < READABLE_ZOOM }
}
