import { type RunError, runError } from '../base/failure.ts'
import { compensateLosers, isBeingUndone } from '../engine/compensation.ts'
import { workflowOf } from '../engine/context.ts'
import type { ToolResult } from '../engine/dialogue.ts'
import type { Behaviour, Machine } from '../engine/machine.ts'
import type { ToolUse } from '../engine/records.ts'
import { startWorkflow } from '../engine/tasks/bodies.ts'
import { askForApproval, lapseApproval, takeApproval } from './approval.ts'
import { errorResult } from './pipeline.ts'
import { toolKey } from './tool-effects.ts'

const withReview = (result: ToolResult, { review }: ToolUse): ToolResult => (review ? { ...result, review } : result)

function fail(m: Machine, tool: ToolUse, { code, message, retryable, details }: RunError) {
  m.cancelChildren(tool)
  // A failed tool does not fail the run, so the finished steps of its workflow must be compensated now.
  compensateLosers(m, tool, new Set())
  // Running a workflow again would repeat the steps before its failure.
  const error = { code, message, retryable: retryable && !('workflow' in tool.target), details }
  m.update(tool, {
    failure: withReview(errorResult(tool.call, error, tool.ran), tool),
    dueAt: undefined,
    timeoutMs: undefined,
  })
  m.wake(tool)
}

/** One tool call: approval if it needs that, then a protocol or a workflow. It always ends with a result for the model. */
export const tool: Behaviour<ToolUse> = {
  step(m, tool) {
    if (m.children(tool).size > 0) return
    const { id: parent, target, input, failure } = tool
    // Hold the failure back until the compensations end, or they could also undo what the model does next.
    if (failure) return isBeingUndone(m, tool) ? undefined : m.finish(tool, { output: failure })
    if (tool.needsApproval) askForApproval(m, tool)
    else if ('workflow' in target) startWorkflow(m, tool, target, input)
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
    if (child.kind === 'question') return takeApproval(m, tool, outcome.output)
    const result: ToolResult = {
      type: 'tool_result',
      tool_call_id: call.id,
      name: call.name,
      result: outcome.output,
      ran: tool.ran,
      ...(child.kind === 'graph' && !workflowOf(m, child).graph.output && { is_state: true }),
    }
    m.finish(tool, { output: withReview(result, tool) })
  },

  onTimer(m, tool) {
    if (tool.needsApproval) lapseApproval(m, tool)
    else fail(m, tool, runError('timeout', `${tool.call.name} did not finish within ${tool.timeoutMs} ms`))
  },

  resume(m, tool) {
    if (tool.timeoutMs !== undefined) m.update(tool, { dueAt: m.now + tool.timeoutMs })
  },

  onError: fail,
  catches: () => true,
}
