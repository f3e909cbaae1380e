import { quote } from '../../base/issue.ts'
import { formatCount, LIMITS } from '../../base/limits.ts'
import { type EdgeDefinition, edgeSchema } from '../definition.ts'
import { listOf } from '../fields.ts'
import type { Graph, Route } from '../plan.ts'
import type { Place } from './place.ts'

/** Chains two lists lazily, because the list of known names is needed only when an error is reported. */
export function* either(first: Iterable<string>, second: Iterable<string>): Generator<string> {
  yield* first
  yield* second
}

/** Checks that an edge's targets exist, and returns them without `end`. */
export function targets(written: string | string[] | undefined, place: Place, names: ReadonlySet<string>): string[] {
  const known = listOf(written).filter((name, index) => {
    if (names.has(name) || name === 'end') return name !== 'end'
    const at = Array.isArray(written) ? place.at(index) : place
    if (name === 'start') at.error('no edge can lead to `start`. Name the first node instead')
    else at.unknown('node', name, either(names, ['end']))
    return false
  })
  return [...new Set(known)]
}

function buildRoute(edge: EdgeDefinition, place: Place, names: ReadonlySet<string>): Route {
  const { path } = place
  const under = (key: 'to' | 'else' | 'default') => targets(edge[key], place.at(key), names)
  if (edge.switch !== undefined) {
    place.forbid(edge, ['to', 'if', 'else'], 'does not go with `switch`, which uses `cases` and `default`')
    if (!edge.cases) place.error('a `switch` needs `cases`, a map from value to target')
    const cases = Object.entries(edge.cases ?? {}).map(
      ([key, to]) => [key, targets(to, place.at('cases', key), names)] as const,
    )
    const otherwise = edge.default === undefined ? undefined : under('default')
    const value = place.at('switch').expression(edge.switch)
    return { type: 'switch', path, value, source: String(edge.switch), cases: new Map(cases), otherwise }
  }
  place.forbid(edge, ['cases', 'default'], 'needs a `switch`')
  if (edge.to === undefined) place.error('an edge needs `to`, or `switch` and `cases`')
  if (edge.if === undefined) {
    place.forbid(edge, ['else'], 'needs an `if`')
    return { type: 'always', path, to: under('to') }
  }
  const test = place.at('if').expression(edge.if)
  return { type: 'if', path, test, source: String(edge.if), to: under('to'), otherwise: under('else') }
}

/** Counts an edge against the limits before anything is built for it. */
function fits({ from, ...rest }: EdgeDefinition, place: Place): boolean {
  const { build } = place
  if (build.links > LIMITS.links) return false
  const sources = listOf(from).length
  const named = [rest.to, rest.else, rest.default, ...Object.values(rest.cases ?? {})].flatMap(listOf)
  build.links += sources * Math.max(1, named.length)
  if (build.links <= LIMITS.links) return place.reserveCopies(rest, sources - 1)
  place.error(TOO_MANY_LINKS)
  build.isIncomplete = true
  return false
}

export const TOO_MANY_LINKS = `the edges connect more than the limit of ${formatCount(LIMITS.links)} pairs of nodes. Join through one node`

/** Gives each node of the graph the routes that leave it. */
export function buildRoutes(graph: Graph, edges: unknown[], place: Place): void {
  const names = new Set(graph.nodes.keys())
  edges.forEach((written, index) => {
    const at = place.at('edges', index)
    const { data: edge, whole } = at.parse(edgeSchema, written)
    place.build.isIncomplete ||= !whole
    if (!edge || (!whole && edge.to === undefined && edge.cases === undefined)) return
    if (!fits(edge, at)) return
    for (const from of new Set(listOf(edge.from))) {
      const node = graph.nodes.get(from)
      const scope = at.inside({ graph, names, node: node?.name })
      const route = buildRoute(edge, from === 'start' ? scope : scope.afterOutput(true), names)
      if (from === 'start') graph.entry.push(route)
      else if (from === 'end') at.at('from').error('no edge can leave `end`. Name the node that comes before it')
      else if (!node) at.at('from').unknown('node', from, either(['start'], names))
      else if (node.step.body.type !== 'condition') node.routes.push(route)
      else
        at.at('from').error(`${quote(from)} is a condition, which leaves only by its rules. Move this edge into them`)
    }
  })
}
