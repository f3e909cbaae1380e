import type { Arrow } from './arrows.ts'

export type Point = { x: number; y: number }
export type Size = { width: number; height: number }
/** A rectangle whose centre is at `x` and `y`. */
export type Rect = Point & Size
export type Route = { points: Point[]; labelAt: Point }

const LABEL_LENGTH = 30
const LANE = 20
const STUB = 12

export const shorten = (label: string) => (label.length > LABEL_LENGTH ? `${label.slice(0, LABEL_LENGTH - 1)}…` : label)
export const labelSize = (label?: string): Size =>
  label ? { width: shorten(label).length * 6.7 + 12, height: 18 } : { width: 0, height: 0 }

export const rightOf = ({ x, width }: Rect) => x + width / 2

/** Where an edge meets a node: at the bottom (`side` 1) or the top (-1), shifted towards the edge's other end. */
function port({ x, y, width, height }: Rect, towards: Point, side: 1 | -1): Point[] {
  const reach = width / 2 - 16
  const across = x + (reach * (towards.x - x)) / (Math.abs(towards.x - x) + width)
  return [0, STUB].map((out) => ({ x: across, y: y + side * (height / 2 + out) }))
}

export const routeForwardEdge = (from: Rect, bends: Point[], to: Rect): Point[] => [
  ...port(from, bends[0] ?? to, 1),
  ...bends,
  ...port(to, bends.at(-1) ?? from, -1).reverse(),
]

/**
 * Routes the edges that close loops, inner loops first, along vertical lanes to the right of the nodes that they pass.
 * Dagre would give each a column in every row that it spans, and push the nodes apart. Adds lanes and labels to `taken`.
 */
export function routeBackEdges(arrows: Arrow[], rectOf: (name: string) => Rect, nodes: Rect[], taken: Rect[]) {
  /** The path from a node to a lane: straight out of its side if no node is to its right, or else around its row. */
  function toLane(node: Rect, lane: number, side: 1 | -1): Point[] {
    const row = nodes.filter(({ y }) => y === node.y)
    const isFree = row.every(({ x }) => x <= node.x)
    const y = node.y + side * (isFree ? 11 : Math.max(...row.map(({ height }) => height)) / 2 + STUB)
    const x = rightOf(node) - 10
    const out = isFree ? [{ x: rightOf(node), y }] : [node.y + (side * node.height) / 2, y].map((y) => ({ x, y }))
    return [...out, { x: lane, y }]
  }

  const span = ({ from, to }: Arrow) => rectOf(from).y - rectOf(to).y
  return arrows
    .toSorted((a, b) => span(a) - span(b))
    .map((arrow): Arrow & Route => {
      const [from, to] = [rectOf(arrow.from), rectOf(arrow.to)]
      const [top, bottom] = [Math.min(from.y, to.y), Math.max(from.y, to.y)]
      const passed = [...nodes, ...taken].filter(({ y, height }) => y + height / 2 >= top && y - height / 2 <= bottom)
      const lane = Math.max(...passed.map(rightOf)) + LANE
      const label = labelSize(arrow.label)
      const labelAt = { x: lane + label.width / 2 + 4, y: from === to ? from.y : from.y - 8 }
      taken.push({ x: lane, y: (top + bottom) / 2, width: 0, height: bottom - top }, { ...labelAt, ...label })
      return { ...arrow, labelAt, points: [...toLane(from, lane, 1), ...toLane(to, lane, -1).reverse()] }
    })
}
