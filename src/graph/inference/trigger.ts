import { type Issue, quote } from '../../base/issue.ts'
import { isObject } from '../../base/json.ts'
import type { Known } from '../check/calls.ts'
import type { Source } from '../source.ts'
import type { Trigger } from '../trigger.ts'
import { checkArguments } from './arguments.ts'
import { warningsFrom } from './checker.ts'
import { eventShape } from './fixed.ts'
import { UNKNOWN } from './shapes.ts'

/** Warns of fields that a trigger reads and its event does not have, and of an `input` that its workflow would refuse. */
export function triggerFieldWarnings({ on, test, request, workflow }: Trigger, source: Source, known?: Known): Issue[] {
  return warningsFrom(source, (checker) => {
    checker.check({ event: () => (on ? eventShape(on) : UNKNOWN) }, test, request)
    const { input = {}, version } = isObject(source.value) ? source.value : {}
    // Only the current version is known here.
    const schema = version === undefined ? known?.subgraphs?.get(workflow)?.input : undefined
    if (schema)
      checkArguments(checker, { callee: `the workflow ${quote(workflow)}`, schema, value: input, path: ['input'] })
  })
}
