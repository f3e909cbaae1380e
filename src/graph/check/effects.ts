import type { Report } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import { isReadOnly } from '../manifest.ts'
import { holdsNodes, type Step, type Workflow } from '../plan.ts'
import type { Known } from './calls.ts'

const REMEDY = 'Add `effects: once` to the workflow, or say `read_only: true` of a call that changes nothing'

/** Finds the name of something that a step may call and that is not read-only, with or without its own fallbacks. */
export function effectFinder({ manifests, subgraphs, ...known }: Omit<Known, 'workflows' | 'protocols'>) {
  const roles = known.roleDefinitions ?? known.cast
  const found = new Map<Step, string | undefined>()

  function inProtocols(names: string[], input: Json = null) {
    return names.find((name) => {
      const manifest = manifests?.get(name)
      return manifest && !isReadOnly(manifest, input)
    })
  }
  const inSteps = (steps: Iterable<Step>) => Iterator.from(steps).map(withFallbacks).find(Boolean)
  const inWorkflow = (name: string) => inSteps(subgraphs?.get(name)?.steps.values() ?? [])
  const withFallbacks = (step: Step): string | undefined =>
    inStep(step) ?? inSteps(step.recovery.flatMap((recovery) => (recovery.type === 'fallback' ? recovery.step : [])))

  function inRole(name: string) {
    const role = roles?.get(name)
    return role && (inProtocols(role.tools) ?? role.workflows[0])
  }

  function inBody({ body }: Step): string | undefined {
    if (body.type === 'compute') return inProtocols([body.protocol], body.written ?? {})
    if (body.type === 'map') return inSteps([body.each])
    if (body.type === 'parallel') return inSteps(body.branches.map(([, branch]) => branch))
    if (body.type === 'inline') return inSteps(body.graph.nodes.values().map(({ step }) => step))
    if (body.type === 'workflow') return inWorkflow(body.workflow)
    if (body.type === 'run') return body.workflow
    if (body.type === 'signal') return 'signal'
    if (body.type === 'dynamic') return inProtocols(body.protocols)
    if (body.type === 'agent') return inRole(body.assignment.role)
    return body.type === 'team'
      ? body.members
          .values()
          .map(({ role }) => inRole(role))
          .find(Boolean)
      : undefined
  }

  function inStep(step: Step): string | undefined {
    // Marked first, since workflows may call each other in a circle.
    if (!found.has(step)) found.set(step, undefined).set(step, inBody(step))
    return found.get(step)
  }
  return { inStep, withFallbacks }
}

/** Warns of each step of `on_failure` that could repeat an effect, and that `effects: once` would hold back. */
export function checkRepeatedEffects(workflow: Workflow, known: Known, report: Report): void {
  if (workflow.effectsOnce) return
  const { inStep, withFallbacks } = effectFinder(known)
  for (const step of workflow.steps.values()) {
    const { body, governance } = step
    for (const recovery of step.recovery) {
      const name = (recovery.type === 'retry' || recovery.type === 'fallback') && inStep(step)
      if (!name) continue
      const warn = (problem: string) => report.warn(recovery.path, `${problem}. ${REMEDY}`)
      if (recovery.type === 'retry' && holdsNodes(body))
        warn(`this retry runs everything inside again, so a finished call to "${name}" would be made twice`)
      else if (recovery.codes) continue
      else if (recovery.type === 'retry' && body.type === 'compute' && governance?.enforce)
        warn(`this retry calls "${name}" again when the call succeeded but governance rejected its output`)
      else if (recovery.type === 'fallback' && withFallbacks(recovery.step))
        warn(
          `this fallback also runs when a call to "${name}" has had its effect but the node failed, and would act a second time`,
        )
    }
  }
}
