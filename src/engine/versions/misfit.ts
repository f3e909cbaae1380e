import { formatPath } from '../../base/issue.ts'
import type { Step, Workflow } from '../../graph/plan.ts'
import { originOf, workflowFrom } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Task } from '../records.ts'

/** A reason why a run cannot go on under another version. `path` is the place in the workflow's definition. */
export type Misfit = { path: string; message: string }

export const ofNode = ({ path, key }: Step, problem: string): Misfit => ({
  path: formatPath(path),
  message: `the node "${key}" ${problem}`,
})

/** The workflow that a task belongs to, unless the machine's plan lacks it. */
export function findWorkflow(m: Machine, task: Task): Workflow | undefined {
  const origin = originOf(m, task)
  return 'workflow' in origin ? m.plan.workflows.get(origin.workflow) : workflowFrom(m, origin)
}
