import '@xyflow/react/dist/style.css'
import './graph.css'
import { Background, MiniMap, ReactFlow, ReactFlowProvider } from '@xyflow/react'
import { type FocusEvent, useMemo, useRef } from 'react'
import type { Workflow } from '../../graph/plan.ts'
import { Empty } from '../ui/Empty.tsx'
import { useCamera } from './camera.ts'
import { type Drawing, drawGraph } from './layout.ts'
import { type BoxNode, BoxShape, type LineEdge, LineShape } from './shapes.tsx'
import type { NodeStatus } from './status.ts'
import { ZoomControls } from './ZoomControls.tsx'

/** A node's id is its path: `write`, `checks/tone` inside a parallel or subgraph, `pages[]` for a map's `each`. */
export interface GraphViewProps {
  workflow: Workflow
  statuses?: ReadonlyMap<string, NodeStatus>
  selected?: string
  /** The node to keep in view while none is selected. */
  active?: string
  onSelect?: (id: string) => void
}

const nodeTypes = { box: BoxShape }
const edgeTypes = { line: LineShape }
const MAX_NODES = 500

/** Fills its parent, and is at least 320 pixels high. */
export function GraphView(props: GraphViewProps) {
  const { workflow } = props
  const drawing = useMemo(() => (workflow.steps.size > MAX_NODES ? undefined : drawGraph(workflow.graph)), [workflow])
  if (!drawing) return <Empty title="Too large to draw">The console draws up to {MAX_NODES} nodes.</Empty>
  return (
    <ReactFlowProvider>
      <Canvas {...props} drawing={drawing} />
    </ReactFlowProvider>
  )
}

function Canvas({ drawing, statuses, selected, active, onSelect }: GraphViewProps & { drawing: Drawing }) {
  const frame = useRef<HTMLElement>(null)
  const camera = useCamera(frame, drawing, selected ?? active)
  const nodes = useMemo(
    () =>
      drawing.boxes.map(
        (box): BoxNode => ({
          id: box.id,
          type: 'box',
          position: { x: box.x, y: box.y },
          width: box.width,
          height: box.height,
          // Without `measured`, React Flow forgets a node's handles whenever the node is replaced, and its edges
          // flicker.
          measured: { width: box.width, height: box.height },
          zIndex: box.kind === 'group' ? -1 : 1,
          data: { box, state: statuses?.get(box.id), isSelected: box.id === selected, onSelect },
        }),
      ),
    [drawing, statuses, selected, onSelect],
  )
  const edges = useMemo(
    () =>
      drawing.lines.map(
        (line): LineEdge => ({
          id: `${line.from} ${line.to}`,
          type: 'line',
          source: line.from,
          target: line.to,
          ariaLabel: `${line.from} to ${line.to}${line.label ? `: ${line.label}` : ''}`,
          data: { line, isNear: line.from === selected || line.to === selected },
        }),
      ),
    [drawing, selected],
  )

  function onFocus({ target }: FocusEvent) {
    if (target.matches(':focus-visible')) camera.reveal(target.closest<HTMLElement>('[data-node]')?.dataset.node)
  }

  return (
    <section className="graph" aria-label="Graph" ref={frame}>
      <ReactFlow
        {...{ nodes, edges, nodeTypes, edgeTypes, onFocus }}
        onMove={camera.onMove}
        minZoom={0.1}
        maxZoom={1.6}
        panOnScroll
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
      >
        <Background gap={18} />
        <ZoomControls />
        {camera.isCropped && (
          <MiniMap<BoxNode>
            pannable
            position="top-right"
            style={{ width: 84, height: 132 }}
            nodeClassName={({ data }) =>
              `mini-${data.box.kind === 'group' ? 'group' : data.state?.status.replace(' ', '-')}`
            }
          />
        )}
      </ReactFlow>
    </section>
  )
}
