import {
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from '@xyflow/react'
import type { Box, Line } from './layout.ts'
import { type Point, shorten } from './routes.ts'
import { MARKS, type NodeStatus } from './status.ts'

export type BoxNode = Node<{ box: Box; state?: NodeStatus; isSelected: boolean; onSelect?: (id: string) => void }>
export type LineEdge = Edge<{ line: Line; isNear: boolean }>

export function BoxShape({ data: { box, state, isSelected, onSelect } }: NodeProps<BoxNode>) {
  const { id, name, detail, kind } = box
  return (
    <div className={`box box-${kind}`} data-node={id} data-status={state?.status} data-selected={isSelected}>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {kind === 'terminal' ? (
        name
      ) : (
        <button type="button" aria-pressed={isSelected} title={`${name}: ${detail}`} onClick={() => onSelect?.(id)}>
          <strong className="clip">{name}</strong>
          <span className="box-mark">
            {state && state.visits > 1 && `×${state.visits} `}
            {state && (
              <span role="img" aria-label={state.status}>
                {MARKS[state.status] ?? <span className="dot" data-status={state.status} />}
              </span>
            )}
          </span>
          <span className="box-detail clip">{state?.note ?? detail}</span>
        </button>
      )}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </div>
  )
}

const CORNER = 8

/** Rounds each bend, for at most `radius` on either side. */
function curve(points: Point[], radius: number): string {
  const towards = (from: Point, to: Point) => {
    const share = Math.min(0.5, radius / Math.hypot(to.x - from.x, to.y - from.y))
    return `${from.x + (to.x - from.x) * share},${from.y + (to.y - from.y) * share}`
  }
  const parts = points.map((point, index) => {
    const [before, after, here] = [points[index - 1], points[index + 1], `${point.x},${point.y}`]
    if (!before) return `M${here}`
    return after ? `L${towards(point, before)} Q${here} ${towards(point, after)}` : `L${here}`
  })
  return parts.join(' ')
}

export function LineShape({ data }: EdgeProps<LineEdge>) {
  if (!data) return null
  const { points, label, labelAt, isGoto, isBack } = data.line
  const [before = labelAt, tip = labelAt] = points.slice(-2)
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI
  return (
    <g className="line" data-kind={isGoto ? 'goto' : isBack ? 'back' : 'on'} data-near={data.isNear}>
      <path className="line-path" d={curve(points, isBack ? CORNER : Infinity)} />
      <path d="M0,0 L-7,-4 L-7,4 Z" fill="currentColor" transform={`translate(${tip.x} ${tip.y}) rotate(${angle})`} />
      {label && (
        <EdgeLabelRenderer>
          <span className="line-label" title={label} style={{ left: labelAt.x, top: labelAt.y }}>
            {shorten(label)}
          </span>
        </EdgeLabelRenderer>
      )}
    </g>
  )
}
