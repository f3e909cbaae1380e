import { parseDurationMs } from '../../base/duration.ts'
import type { Report } from '../../base/issue.ts'
import { isObject, type Json, mapValues } from '../../base/json.ts'
import { DEFAULTS } from '../../base/limits.ts'
import { workflowSchema } from '../definition.ts'
import type { Workflow } from '../plan.ts'
import { parseShape, salvage } from '../shape.ts'
import { compileTemplate, plainSite } from '../template.ts'
import { buildChannel } from './channels.ts'
import { type Build, Place } from './place.ts'
import { buildGraph } from './steps.ts'

/** Parses a definition and reports its errors. Returns the valid parts, so that they can be checked too. */
function read(value: Json, report: Report) {
  const { data } = parseShape(workflowSchema, value, report)
  if (data || !isObject(value)) return { definition: data, whole: true }
  const { name } = workflowSchema.pick({ name: true }).loose().safeParse(value).data ?? { name: 'unnamed' }
  const definition = salvage(workflowSchema, { edges: [], ...value, name }, report).data
  if (!definition) return { whole: false }
  // Nodes and channels with invalid names are kept, so that references to them are not also reported as unknown.
  const nodes = isObject(value.nodes) ? value.nodes : definition.nodes
  const state = { ...(isObject(value.state) ? mapValues(value.state, () => null) : {}), ...definition.state }
  return { definition: { ...definition, nodes, state }, whole: Array.isArray(value.edges) }
}

/** Turns a definition into a workflow, which is fit to run only if nothing was reported. */
export function buildWorkflow(value: Json, report: Report): { workflow: Workflow; build: Build } | undefined {
  const { definition, whole } = read(value, report)
  if (!definition) return undefined
  const { name, description, labels, intents = [], defaults = {}, limits = {} } = definition
  const build: Build = {
    report,
    defaults,
    channels: new Map(),
    steps: new Map(),
    references: [],
    models: [],
    graphs: [],
    resultReads: [],
    isIncomplete: !whole,
    links: 0,
    repeatedBytes: 0,
  }
  const place = new Place(build)
  for (const [channel, written] of Object.entries(definition.state ?? {})) {
    build.channels.set(channel, buildChannel(written ?? {}, place.at('state', channel)))
  }
  const workflow: Workflow = {
    name,
    description,
    intents,
    effectsOnce: definition.effects === 'once',
    refusesEarlyIntents: definition.early_intents === 'refuse',
    input: place.at('input').schema(definition.input),
    labels: labels && compileTemplate(labels, ['labels'], plainSite(['input'], report.error.bind(report))),
    channels: build.channels,
    limits: {
      visits: limits.visits ?? DEFAULTS.visits,
      concurrency: limits.concurrency ?? DEFAULTS.concurrency,
      tags: limits.tags ?? {},
      durationMs: parseDurationMs(limits.duration),
      tokens: limits.tokens,
      cost: limits.cost,
    },
    graph: buildGraph(definition, place),
    steps: build.steps,
    resultReads: build.resultReads.flatMap(({ node, isOptional, enclosingGraphs }) => {
      const owner = enclosingGraphs.find(({ names }) => names.has(node))
      return owner ? { graph: owner.graph, node, reader: owner.node, isOptional } : []
    }),
    references: build.references,
    models: build.models,
  }
  return { workflow, build }
}
