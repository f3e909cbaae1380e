import { Failure, type RunError } from '../base/failure.ts'
import { formatIssue, quote, Report, type Result } from '../base/issue.ts'
import { isObject, type Json } from '../base/json.ts'
import { buildWorkflow } from './build/workflow.ts'
import {
  checkConversationChannels,
  checkProviders,
  checkReferences,
  checkRetries,
  checkTools,
  type Known,
} from './check/calls.ts'
import { checkForkConflicts, checkGroupConflicts } from './check/conflicts.ts'
import { checkRepeatedEffects } from './check/effects.ts'
import { checkReachable, checkResultReads } from './check/flow.ts'
import { checkForks } from './check/forks.ts'
import { workflowFieldWarnings } from './inference/workflow.ts'
import { buildManifest, type Manifest } from './manifest.ts'
import type { Plan, Workflow } from './plan.ts'
import { buildRole, type Role } from './role.ts'
import { readSource, type Source } from './source.ts'

export type { Known }

/** Compiles a workflow from YAML text, JSON text or a parsed value, and reports all of its problems at once. */
export function compile(source: string | object, known?: Known): Result<Workflow> {
  const read = readSource(source)
  return read.ok ? compileSource(read.value, known) : read
}

export function compileSource(source: Source, known?: Known): Result<Workflow> {
  const result = checkWorkflow(source, known)
  if (!result.ok) return result
  return { ...result, warnings: [...result.warnings, ...workflowFieldWarnings(result.value, source, known)] }
}

/** Accepts and refuses what `compile` does, without the work of checking fields. For callers that show no warnings. */
export function compileToRun(source: string | object, known?: Known): Result<Workflow> {
  const read = readSource(source)
  return read.ok ? checkWorkflow(read.value, known) : read
}

function checkWorkflow({ value, locate }: Source, known?: Known): Result<Workflow> {
  const report = new Report(locate)
  const { workflow, build } = buildWorkflow(value, report) ?? {}
  if (!workflow || !build) return report.result<Workflow>(undefined)

  checkResultReads(build)
  for (const { graph, path } of build.isIncomplete ? [] : build.graphs) {
    checkReachable(graph, path, report)
    checkForks(graph, report)
    checkForkConflicts(graph, workflow.channels, report)
  }
  if (known) checkRepeatedEffects(workflow, known, report)
  for (const step of workflow.steps.values()) {
    checkGroupConflicts(step, workflow.channels, report)
    if (known) for (const check of [checkRetries, checkTools, checkConversationChannels]) check(step, known, report)
  }
  if (known) {
    checkReferences(workflow, known, report)
    checkProviders(workflow.models, known, report)
  }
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

/** Builds a stored definition. Throws a `Failure` if any part of it cannot be read. */
export function loadStored<T>(
  noun: string,
  definition: Json,
  build: (definition: Json, report: Report) => T | undefined,
): T {
  const report = new Report()
  const built = build(definition, report)
  const { errors } = report
  if (built !== undefined && errors.length === 0) return built
  const name = isObject(definition) && typeof definition.name === 'string' ? ` ${quote(definition.name)}` : ''
  throw new Failure(
    'invalid_definition',
    `this release cannot read the stored ${noun}${name}: ${errors.slice(0, 3).map(formatIssue).join(' ')} Deploy the release that stored it, or publish it again`,
    { details: { errors: errors.slice(0, 20) } },
  )
}

const workflowIn = (definition: Json, report: Report) => buildWorkflow(definition, report)?.workflow

/** The checks of `compile` are not made again, so that a release with stricter ones still runs it. */
export const loadWorkflow = (definition: Json): Workflow => loadStored('workflow', definition, workflowIn)
export const loadManifest = (definition: Json): Manifest => loadStored('protocol', definition, buildManifest)
export const loadRole = (definition: Json): Role => loadStored('role', definition, buildRole)

/** Never throws: a bundle that cannot be read gives a plan with a `fault`, so that its runs can still be looked at. */
export function loadPlan(bundle: Bundle): Plan {
  let fault: RunError | undefined
  function loadAll<T>(
    definitions: Record<string, Json>,
    load: (definition: Json) => T,
    salvage?: (definition: Json) => T | undefined,
  ) {
    const loaded = new Map<string, T>()
    for (const [name, definition] of Object.entries(definitions)) {
      try {
        loaded.set(name, load(definition))
      } catch (thrown) {
        if (!(thrown instanceof Failure)) throw thrown
        fault ??= thrown.error
        const part = salvage?.(definition)
        if (part) loaded.set(name, part)
      }
    }
    return loaded
  }
  const workflows = loadAll(bundle.workflows, loadWorkflow, (definition) => workflowIn(definition, new Report()))
  const [protocols, roles] = [loadAll(bundle.protocols, loadManifest), loadAll(bundle.roles ?? {}, loadRole)]
  if (!workflows.has(bundle.main) && !fault) throw new Error(`the bundle lacks its workflow ${bundle.main}`)
  const main = workflows.get(bundle.main) ?? {
    ...loadWorkflow({ name: 'unreadable', nodes: {}, edges: [] }),
    name: bundle.main,
  }
  return { name: bundle.main, main, workflows, protocols, roles, isChat: bundle.main === CHAT_WORKFLOW, fault }
}
