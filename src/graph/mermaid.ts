import { type Graph, type GraphNode, nodeType, type Route, type Step, type Workflow } from './plan.ts'

// Matches unsafe characters, Markdown's emphasis and list markers, and the space in `direction TB`, which Mermaid obeys
// even inside quotes.
const SYNTAX = /[^\p{L}\p{N} _.,…=!?+/'-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+]|(?<=^\d+)\.|(?<=direction) /gu

/** Anything that Mermaid could read as syntax, markup or a directive becomes an entity code. */
function label(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim()
  const short = [...line].length > 60 ? `${[...line].slice(0, 59).join('')}…` : line
  return `"${short.replace(SYNTAX, (char) => `#${char.codePointAt(0)};`) || ' '}"`
}

function arrows(route: Route): [caption: string | undefined, to: string[]][] {
  if (route.type === 'always') return [[undefined, route.to]]
  if (route.type === 'if')
    return [
      [route.source, route.to],
      ['else', route.otherwise],
    ]
  return [...route.cases, ...(route.otherwise ? [['default', route.otherwise] as [string, string[]]] : [])]
}

function drawStep(id: string, name: string, { body }: Step): string[] {
  const caption = (detail: string = nodeType(body)) => label(`${name} - ${detail}`)
  const box = (lines: string[]) => [`subgraph ${id} [${caption()}]`, ...lines.map((line) => `  ${line}`), 'end']
  switch (body.type) {
    case 'inline':
      return box(drawGraph(body.graph, `${id}_`))
    case 'map':
      return box(drawStep(`${id}_0`, 'each', body.each))
    case 'parallel':
      return box(body.branches.flatMap(([branch, step], index) => drawStep(`${id}_${index}`, branch, step)))
    case 'condition':
      return [`${id}{${caption()}}`]
    case 'compute':
      return [`${id}[${caption(body.protocol)}]`]
    case 'workflow':
      return [`${id}[${caption(body.workflow)}]`]
    case 'run':
      return [`${id}[${caption(`run ${body.workflow}`)}]`]
    case 'agent':
      return [`${id}[${caption(`agent ${body.assignment.role}`)}]`]
    case 'transform':
    case 'dynamic':
    case 'human':
    case 'sleep':
    case 'listen':
    case 'reply':
    case 'team':
    case 'signal':
    case 'fail':
      return [`${id}[${caption()}]`]
  }
}

function drawGraph(graph: Graph, prefix: string): string[] {
  const idOf = (name: string) => `${prefix}${graph.nodes.get(name)?.index ?? 'end'}`
  const arrow = (from: string, caption: string | undefined, to: string[], line = '-->') =>
    (to.length > 0 ? to : ['end']).map(
      (name) => `${from} ${line}${caption === undefined ? '' : `|${label(caption)}|`} ${idOf(name)}`,
    )
  const leaving = ({ name, routes, step }: GraphNode) => {
    const { body } = step
    const rules =
      body.type === 'condition'
        ? [...body.rules, ...(body.otherwise ? [{ source: 'else', to: body.otherwise }] : [])]
        : undefined
    const ways = rules?.map(({ source, to }) => [source, [to].flat()] as const) ?? routes.flatMap(arrows)
    return [
      ...(ways.length === 0 && body.type !== 'fail' ? arrow(idOf(name), undefined, []) : []),
      ...ways.flatMap(([caption, to]) => arrow(idOf(name), caption, to)),
      ...step.recovery.flatMap((link) =>
        link.type === 'goto' ? arrow(idOf(name), 'on failure', [link.node], '-.->') : [],
      ),
    ]
  }
  const nodes = [...graph.nodes.values()]
  return [
    `${prefix}start(["start"])`,
    ...nodes.flatMap(({ name, step }) => drawStep(idOf(name), name, step)),
    `${prefix}end(["end"])`,
    ...graph.entry.flatMap(arrows).flatMap(([caption, to]) => arrow(`${prefix}start`, caption, to)),
    ...nodes.flatMap(leaving),
  ]
}

export function toMermaid(workflow: Workflow): string {
  return ['flowchart TD', ...drawGraph(workflow.graph, 'n_').map((line) => `  ${line}`), ''].join('\n')
}
