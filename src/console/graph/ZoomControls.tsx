import { ControlButton, Controls, useReactFlow } from '@xyflow/react'

/** React Flow's own zoom buttons cannot be marked with `data-repeats`, so quick clicks on them would be dropped. */
export function ZoomControls() {
  const { zoomIn, zoomOut } = useReactFlow()
  return (
    <Controls showZoom={false} showInteractive={false}>
      <ControlButton aria-label="Zoom in" data-repeats onClick={() => zoomIn()}>
        +
      </ControlButton>
      <ControlButton aria-label="Zoom out" data-repeats onClick={() => zoomOut()}>
        −
      </ControlButton>
    </Controls>
  )
}
