import { Report, type Result } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { buildWorkflow } from './build/workflow.ts'
import {
  checkConversationChannels,
  checkReferences,
  checkRetries,
  checkTools,
  checkWholeRetries,
  type Known,
} from './check/calls.ts'
import { checkForkConflicts, checkGroupConflicts } from './check/conflicts.ts'
import { checkReachable, checkResultReads } from './check/flow.ts'
import { checkForks } from './check/forks.ts'
import { buildManifest } from './manifest.ts'
import type { Plan, Workflow } from './plan.ts'
import { buildRole } from './role.ts'
import { readSource, type Source } from './source.ts'

export type { Known }

/** Compiles a workflow from YAML text, JSON text or a parsed value, and reports all of its problems at once. */
export function compile(source: string | object, known?: Known): Result<Workflow> {
  const read = readSource(source)
  return read.ok ? compileSource(read.value, known) : read
}

export function compileSource({ value, locate }: Source, known?: Known): Result<Workflow> {
  const report = new Report(locate)
  const { workflow, build } = buildWorkflow(value, report) ?? {}
  if (!workflow || !build) return report.result<Workflow>(undefined)

  checkResultReads(build)
  for (const { graph, path } of build.isIncomplete ? [] : build.graphs) {
    checkReachable(graph, path, report)
    checkForks(graph, report)
    checkForkConflicts(graph, workflow.channels, report)
  }
  for (const step of workflow.steps.values()) {
    checkGroupConflicts(step, workflow.channels, report)
    if (known)
      for (const check of [checkRetries, checkWholeRetries, checkTools, checkConversationChannels])
        check(step, known, report)
  }
  if (known) checkReferences(workflow, known, report)
  return report.result(workflow)
}

/** The key of a chat turn's own workflow in its bundle. No published workflow can have it. */
export const CHAT_WORKFLOW = 'rondo.chat'

/** The definitions that a run starts with and keeps, by name. */
export interface Bundle {
  main: string
  workflows: Record<string, Json>
  protocols: Record<string, Json>
  roles?: Record<string, Json>
}

/** Builds a stored workflow without checking it again, so that a release with stricter checks still runs it. */
export function loadWorkflow(definition: Json): Workflow {
  const built = buildWorkflow(definition, new Report())
  if (!built) throw new Error('a stored workflow cannot be read')
  return built.workflow
}

export function loadManifest(definition: Json) {
  const manifest = buildManifest(definition, new Report())
  if (!manifest) throw new Error('a stored manifest cannot be read')
  return manifest
}

export function loadRole(definition: Json) {
  const role = buildRole(definition, new Report())
  if (!role) throw new Error('a stored role cannot be read')
  return role
}

export function loadPlan(bundle: Bundle): Plan {
  const load = <T>(definitions: Record<string, Json>, build: (definition: Json) => T) =>
    new Map(Object.entries(definitions).map(([name, definition]) => [name, build(definition)]))
  const workflows = load(bundle.workflows, loadWorkflow)
  const main = workflows.get(bundle.main)
  if (!main) throw new Error(`the bundle lacks its workflow ${bundle.main}`)
  const [protocols, roles] = [load(bundle.protocols, loadManifest), load(bundle.roles ?? {}, loadRole)]
  return { name: bundle.main, main, workflows, protocols, roles, isChat: bundle.main === CHAT_WORKFLOW }
}
