import { Graph as Diagram, layout } from '@dagrejs/dagre'
import { type Body, type Graph, nodeType, type Step } from '../../graph/plan.ts'
import { type Arrow, arrowsOf } from './arrows.ts'
import {
  labelSize,
  type Point,
  type Rect,
  type Route,
  rightOf,
  routeBackEdges,
  routeForwardEdge,
  type Size,
} from './routes.ts'

/** `id` is the path that the node's events have, with `[]` for any item of a map. */
export type Box = Point & Size & { id: string; name: string; detail: string; kind: 'step' | 'group' | 'terminal' }
export type Line = Arrow & Route
export type Drawing = Size & { boxes: Box[]; lines: Line[] }

const STEP = { width: 156, height: 46 }
const TERMINAL = { width: 60, height: 24 }
const PADDING = 14

function detailOf(body: Body): string {
  if (body.type === 'compute') return body.protocol
  if (body.type === 'workflow') return `subgraph · ${body.workflow}`
  if (body.type === 'agent') return `agent · ${body.assignment.role}`
  return body.type === 'listen' ? `wait · ${body.names.join(', ')}` : nodeType(body)
}

function moved(drawing: Drawing, dx: number, dy: number): Drawing {
  const move = <T extends Point>(point: T): T => ({ ...point, x: point.x + dx, y: point.y + dy })
  const lines = drawing.lines.map((line) => ({ ...line, points: line.points.map(move), labelAt: move(line.labelAt) }))
  return { ...drawing, boxes: drawing.boxes.map(move), lines }
}

const joined = (parts: Drawing[], { width, height }: Size): Drawing => ({
  width,
  height,
  boxes: parts.flatMap(({ boxes }) => boxes),
  lines: parts.flatMap(({ lines }) => lines),
})

const single = (box: Omit<Box, 'x' | 'y'>): Drawing => ({ ...box, boxes: [{ ...box, x: 0, y: 0 }], lines: [] })

function grid(parts: Drawing[]): Drawing {
  const columns = parts.length <= 3 ? parts.length : Math.ceil(Math.sqrt(parts.length))
  const width = Math.max(...parts.map((part) => part.width)) + PADDING
  const height = Math.max(...parts.map((part) => part.height)) + PADDING
  return joined(
    parts.map((part, index) => moved(part, (index % columns) * width, Math.floor(index / columns) * height)),
    { width: columns * width - PADDING, height: Math.ceil(parts.length / columns) * height - PADDING },
  )
}

function drawInside(id: string, body: Body): Drawing | undefined {
  switch (body.type) {
    case 'inline':
      return drawGraph(body.graph, `${id}/`)
    case 'map':
      return drawStep(`${id}[]`, 'each', body.each)
    case 'parallel':
      return grid(body.branches.map(([name, step]) => drawStep(`${id}/${name}`, name, step)))
    case 'compute':
    case 'transform':
    case 'condition':
    case 'workflow':
    case 'dynamic':
    case 'human':
    case 'sleep':
    case 'listen':
    case 'reply':
    case 'agent':
    case 'team':
    case 'run':
    case 'signal':
    case 'fail':
      return undefined
    default:
      return body satisfies never
  }
}

function drawStep(id: string, name: string, { body }: Step): Drawing {
  const inside = drawInside(id, body)
  const caption = { id, name, detail: detailOf(body) }
  if (!inside) return single({ ...caption, kind: 'step', ...STEP })
  const size = { width: inside.width + 2 * PADDING, height: inside.height + STEP.height + PADDING }
  return joined([single({ ...caption, kind: 'group', ...size }), moved(inside, PADDING, STEP.height)], size)
}

/** Places a graph from top to bottom. A node that holds others is placed as one box around their own drawing. */
export function drawGraph(graph: Graph, prefix = ''): Drawing {
  const arrows = arrowsOf(graph)
  const terminal = (name: string) => single({ id: prefix + name, name, detail: '', kind: 'terminal', ...TERMINAL })
  const parts = new Map([['start', terminal('start')]])
  for (const { name, step } of [...graph.nodes.values()].sort((a, b) => a.rank - b.rank))
    parts.set(name, drawStep(prefix + name, name, step))
  if (arrows.some(({ to }) => to === 'end')) parts.set('end', terminal('end'))

  // Dagre keeps nodes in plain objects, so names get a prefix lest one such as `constructor` hit the prototype.
  const key = (name: string) => `:${name}`
  const onward = arrows.filter(({ isBack }) => !isBack)
  const diagram = new Diagram().setGraph({ nodesep: 24, edgesep: 16, ranksep: 44 })
  for (const [name, { width, height }] of parts) diagram.setNode(key(name), { width, height })
  for (const { from, to, label, isGoto } of onward)
    diagram.setEdge(key(from), key(to), { ...labelSize(label), labelpos: 'c', weight: isGoto ? 1 : 4 })
  // A loop's last node may lead nowhere else, and `end` would then float up beside it.
  if (parts.has('end'))
    for (const name of graph.nodes.keys())
      if (!onward.some(({ from }) => from === name)) diagram.setEdge(key(name), key('end'), { weight: 1 })
  layout(diagram)

  const { width, height }: Size = diagram.graph()
  // Dagre puts later siblings on the left, so the layout is mirrored to read from left to right.
  const mirrored = <T extends Point>(point: T): T => ({ ...point, x: width - point.x })
  const rects = new Map([...parts.keys()].map((name): [string, Rect] => [name, mirrored(diagram.node(key(name)))]))
  const rectOf = (name: string) => rects.get(name) as Rect
  const taken: Rect[] = []
  const lines = onward.map((arrow): Line => {
    const edge: Partial<Point> & { points: Point[] } = diagram.edge(key(arrow.from), key(arrow.to))
    const bends = edge.points.slice(1, -1).map(mirrored)
    const labelAt = mirrored({ x: edge.x ?? 0, y: edge.y ?? 0 })
    taken.push(...bends.map((bend) => ({ ...bend, width: 0, height: 0 })))
    if (arrow.label) taken.push({ ...labelAt, ...labelSize(arrow.label) })
    return { ...arrow, labelAt, points: routeForwardEdge(rectOf(arrow.from), bends, rectOf(arrow.to)) }
  })
  const loops = arrows.filter(({ isBack }) => isBack)
  lines.push(...routeBackEdges(loops, rectOf, [...rects.values()], taken))

  const placed = [...parts].map(([name, part]) =>
    moved(part, rectOf(name).x - part.width / 2, rectOf(name).y - part.height / 2),
  )
  const drawing = joined(placed, { width: Math.max(width, ...taken.map(rightOf)), height })
  drawing.lines.push(...lines.map((line) => ({ ...line, from: prefix + line.from, to: prefix + line.to })))
  return drawing
}
