import * as z from 'zod'
import type { Json } from '../base/json.ts'
import { exceeded, LIMITS } from '../base/limits.ts'
import { checkSize } from '../base/size.ts'
import { asLabels, type Labels, labels } from '../graph/labels.ts'
import type { Workflow } from '../graph/plan.ts'
import { enforce } from '../graph/schema.ts'
import { validate } from '../graph/shape.ts'
import { evaluate } from '../graph/template.ts'

// What is worked out and checked before a run starts. Each of these throws a `Failure` that refuses the run.

/** A run's input, with its defaults. `path` is what an error calls it. */
export function inputFor(workflow: Workflow, given: Json, path = 'input'): Json {
  const input = workflow.input ? workflow.input.withDefaults(given) : given
  checkSize(input, 'the input with its defaults')
  enforce(workflow.input, input, [path], 'invalid_input', `the input of workflow "${workflow.name}" does not fit`)
  return input
}

/** A run's labels: those that its workflow works out from the input, and over them those that its caller gave. */
export function labelsFor(workflow: Workflow, input: Json, given: Labels | undefined): Labels | undefined {
  if (!workflow.labels) return given
  const computed = asLabels(evaluate(workflow.labels, { input })) as object
  return validate(z.object({ labels }), { labels: { ...computed, ...given } }).labels
}

/** The depth of a run that is started by one at this depth. A run that no other has started is at 0. */
export function depthBelow(depth: number): number {
  if (depth < LIMITS.runDepth) return depth + 1
  const message = `runs may start each other only ${LIMITS.runDepth} deep. Start the next ones side by side, from a \`map\` or a loop`
  throw exceeded('run_depth', LIMITS.runDepth, message)
}
