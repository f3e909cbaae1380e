import { type RunError, runError } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import { compensateLosers, isBeingUndone } from '../engine/compensation.ts'
import type { ToolResult } from '../engine/dialogue.ts'
import type { Behaviour, Machine } from '../engine/machine.ts'
import type { ToolUse } from '../engine/records.ts'
import { startWorkflow } from '../engine/tasks/bodies.ts'
import { clip } from './history.ts'
import { errorResult } from './pipeline.ts'
import { toolKey } from './tool-effects.ts'

const PROMPT_BYTES = 2_000

function fail(m: Machine, tool: ToolUse, { code, message, retryable, details }: RunError) {
  m.cancelChildren(tool)
  // A failed tool does not fail the run, so the finished steps of its workflow must be compensated now.
  compensateLosers(m, tool, new Set())
  // Running a workflow again would repeat the steps before its failure.
  const error = { code, message, retryable: retryable && !('workflow' in tool.target), details }
  m.update(tool, { failure: errorResult(tool.call, error, tool.ran), dueAt: undefined, timeoutMs: undefined })
  m.wake(tool)
}

/** One tool call: approval if it needs that, then a protocol or a workflow. It always ends with a result for the model. */
export const tool: Behaviour<ToolUse> = {
  step(m, tool) {
    if (m.children(tool).size > 0) return
    const { id: parent, call, target, input, failure } = tool
    // Hold the failure back until the compensations end, or they could also undo what the model does next.
    if (failure) return isBeingUndone(m, tool) ? undefined : m.finish(tool, { output: failure })
    if (tool.needsApproval) {
      const prompt = `Allow ${call.name} to be called with ${clip(stringifyJson(input), PROMPT_BYTES)}?`
      m.spawn({
        kind: 'question',
        parent,
        prompt,
        schema: { type: 'boolean' },
        tool: { id: call.id, name: call.name, input },
      })
    } else if ('workflow' in target) startWorkflow(m, tool, target, input)
    else
      m.spawn({
        kind: 'call',
        parent,
        ...target,
        input,
        key: toolKey(m, tool, target),
        timeoutMs: m.get(tool.parent, 'agent').timeoutMs,
      })
  },

  onChild(m, tool, child, outcome) {
    const { call } = tool
    if ('error' in outcome) return fail(m, tool, outcome.error)
    if (child.kind !== 'question') {
      const result: ToolResult = {
        type: 'tool_result',
        tool_call_id: call.id,
        name: call.name,
        result: outcome.output,
        ran: tool.ran,
      }
      return m.finish(tool, { output: result })
    }
    if (outcome.output !== true) {
      return m.finish(tool, {
        output: errorResult(call, { code: 'not_approved', message: 'A person declined this call. Do not ask again.' }),
      })
    }
    m.update(tool, { needsApproval: false })
    m.wake(tool)
  },

  onTimer: (m, tool) =>
    fail(m, tool, runError('timeout', `${tool.call.name} did not finish within ${tool.timeoutMs} ms`)),

  resume(m, tool) {
    if (tool.timeoutMs !== undefined) m.update(tool, { dueAt: m.now + tool.timeoutMs })
  },

  onError: fail,
  catches: () => true,
}
