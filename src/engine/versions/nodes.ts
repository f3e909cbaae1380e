import { canonical } from '../../base/json.ts'
import { type Body, nodeType, type Step } from '../../graph/plan.ts'
import type { Read } from '../../graph/template.ts'
import { readFromHeader } from '../compensation.ts'
import { SERVICES } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import type { Task, Undo, Visit } from '../records.ts'
import { findWorkflow, type Misfit, ofNode } from './misfit.ts'

// Whether the nodes that a run is in, and the compensations that it owes, are still what its records take them for.

/** Whether a visit holds nothing of an earlier attempt, so that its node may have become anything. */
export const isBlank = (m: Machine, visit: Visit): boolean =>
  (visit.phase === 'failed' || (visit.phase === 'ready' && visit.activeFallback === undefined)) &&
  m.children(visit).size === 0 &&
  !(visit.effects || visit.effect || visit.answered)

/** The settings of a body on which the records of an attempt under way depend, by their keys in a definition. */
function fixedSettings(body: Body): Record<string, unknown> {
  switch (body.type) {
    case 'compute':
      return { protocol: body.protocol }
    case 'parallel':
      return { branches: body.branches.map(([name]) => name), join: body.join }
    case 'map':
      return { join: body.join }
    case 'workflow':
      return { workflow: body.workflow }
    case 'run':
      return { workflow: body.workflow, detach: body.detach }
    case 'listen':
      return { collect: body.collect !== undefined }
    case 'agent':
      return { role: body.assignment.role }
    case 'team':
      return { members: [...body.members.keys()], turns: body.turns }
    default:
      return {}
  }
}

const differ = (a: unknown, b: unknown) => canonical((a ?? null) as null) !== canonical((b ?? null) as null)
const checksOf = ({ governance }: Step) =>
  governance?.checks.map((check) => [check.name, 'protocol' in check && check.protocol])

function fallbackPlaces({ recovery }: Step) {
  const places = recovery.flatMap((each, index) => (each.type === 'fallback' ? { index, body: each.step.body } : []))
  // Of several, two may have changed places.
  return places.map(({ index, body }) => (places.length > 1 ? [index, body.type, fixedSettings(body)] : [index]))
}

/** A fallback's idempotency keys are made from its place in `on_failure`, so in another place it would act again. */
function movesFallback(old: Step, step: Step): boolean {
  const [before, after] = [fallbackPlaces(old), fallbackPlaces(step)]
  return before.length > 0 && after.length > 0 && differ(before, after)
}

/** The key of a setting that has changed, and on which the visit depends. */
function changedSetting(visit: Visit, old: Step, step: Step): string | undefined {
  const [before, after] = [fixedSettings(old.body), fixedSettings(step.body)]
  const { phase, activeFallback } = visit
  if (activeFallback !== undefined && step.recovery[activeFallback]?.type !== 'fallback') return 'on_failure'
  if (visit.effects && movesFallback(old, step)) return 'on_failure'
  if (phase === 'checking' && differ(checksOf(old), checksOf(step))) return 'governance'
  if ((phase === 'recalling' && !step.memory?.read) || (phase === 'storing' && !step.memory?.write)) return 'memory'
  return Object.keys(before).find((key) => differ(before[key], after[key]))
}

function* visitMisfits(m: Machine, visit: Visit, old: Step, step: Step | undefined): Generator<Misfit> {
  if (!step) return yield ofNode(old, 'is where the run stands, and that version lacks it')
  if (isBlank(m, visit)) return
  if (step.body.type !== old.body.type)
    return yield ofNode(step, `has begun as a ${nodeType(old.body)}, and is another kind of node in that version`)
  const changed = changedSetting(visit, old, step)
  if (changed) yield ofNode(step, `has begun, and that version changes its \`${changed}\``)
}

const covers = (kept: Read, read: Read) =>
  kept.root === read.root &&
  (kept.root === 'state' ? kept.keys.slice(0, 1) : kept.keys).every((key, at) => key === read.keys[at])

/** An owed compensation holds only the values that it read under the version in which its node ended. */
function* undoMisfits(undo: Undo, old: Step | undefined, step: Step | undefined): Generator<Misfit> {
  if (!old?.compensate) return
  if (!step?.compensate) return yield ofNode(old, 'is owed a compensation, and that version lacks it')
  const inHeader = readFromHeader(undo.writesRunState)
  const { reads } = old.compensate
  const lost = step.compensate.reads.find(
    (read) => !inHeader.includes(read.root) && !reads.some((kept) => covers(kept, read)),
  )
  if (lost)
    yield ofNode(
      step,
      `has ended, and its compensation now reads ${[lost.root, ...lost.keys].join('.')}, which was not kept`,
    )
}

/** What a task names, and the new plan lacks. */
function lackedBy({ plan }: Machine, task: Task): string | undefined {
  const has = (protocol: string) => plan.protocols.has(protocol) || Object.values<string>(SERVICES).includes(protocol)
  const target = task.kind === 'tool' ? task.target : task.kind === 'call' ? task : undefined
  if (!target) return undefined
  if ('protocol' in target) return has(target.protocol) ? undefined : `the protocol "${target.protocol}"`
  return plan.workflows.has(target.workflow) ? undefined : `the workflow "${target.workflow}"`
}

export function* nodeMisfits(from: Machine, to: Machine): Generator<Misfit> {
  for (const task of [...from.all('visit'), ...from.all('undo')]) {
    const key = task.kind === 'undo' ? task.step.replace(/\.compensate\[0\]$/, '') : task.step
    const [old, step] = [from, to].map((m) => findWorkflow(m, task)?.steps.get(key))
    if (!old) yield { path: 'nodes', message: `the node "${key}" cannot be read in the run's own version` }
    else if (task.kind === 'undo') yield* undoMisfits(task, old, step)
    else yield* visitMisfits(from, task, old, step)
  }
  for (const task of [...from.all('call'), ...from.all('tool')]) {
    const lacked = lackedBy(to, task)
    if (lacked) yield { path: 'nodes', message: `the run is calling ${lacked}, which that version does not use` }
  }
  for (const task of [...from.all('graph'), ...from.all('undo')]) {
    const workflow = findWorkflow(to, task)
    const lacked = workflow?.references.find(({ kind, name }) => kind === 'protocols' && !to.plan.protocols.has(name))
    if (!workflow) yield { path: 'nodes', message: 'the run is inside a subgraph that that version does not use' }
    else if (lacked)
      yield {
        path: 'nodes',
        message: `a definition that the run made calls "${lacked.name}", which that version does not use`,
      }
  }
}
