import { isObject, type Json } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import type { Review } from '../engine/answers.ts'
import { manifestOf } from '../engine/context.ts'
import type { Machine } from '../engine/machine.ts'
import type { ToolUse } from '../engine/records.ts'
import { lapse } from '../engine/tasks/waits.ts'
import { configOf } from './config.ts'
import { clip } from './history.ts'
import { errorResult } from './pipeline.ts'

// Puts a tool call to a person, and takes their decision.

const PROMPT_BYTES = 2_000

const toolOf = (m: Machine, { parent, call }: ToolUse) => configOf(m, m.get(parent, 'agent')).tools.get(call.name)

export function askForApproval(m: Machine, tool: ToolUse): void {
  const { call, target, input } = tool
  const { by, editable, timeoutMs } = ('protocol' in target && manifestOf(m, target.protocol).approval) || {}
  if (timeoutMs !== undefined) m.update(tool, { timeoutMs, dueAt: m.now + timeoutMs })
  m.spawn({
    kind: 'question',
    parent: tool.id,
    prompt: `Allow ${call.name} to be called with ${clip(stringifyJson(input), PROMPT_BYTES)}?`,
    schema: { type: 'boolean' },
    tool: { id: call.id, name: call.name, input },
    inputSchema: editable ? (toolOf(m, tool)?.schema?.source ?? { type: 'object' }) : undefined,
    by,
  })
}

export function lapseApproval(m: Machine, tool: ToolUse): void {
  for (const child of [...m.children(tool)]) if (child.kind === 'question') lapse(m, child, null)
}

/** Lets the call go ahead, or ends it with a refusal for the model. `answer` is null if nobody answered in time. */
export function takeApproval(m: Machine, tool: ToolUse, answer: Json): void {
  const { approved, reason, input } = (isObject(answer) ? answer : { approved: answer === true }) as Review
  if (!approved) {
    const what = answer === null ? 'Nobody approved this call in time' : 'A person declined this call'
    const error = { code: 'not_approved', message: `${what}. Do not ask again.`, ...(reason && { reason }) }
    m.finish(tool, { output: errorResult(tool.call, error) })
    return
  }
  m.update(tool, { needsApproval: false, timeoutMs: undefined, dueAt: undefined })
  if (reason) m.update(tool, { review: { reason } })
  if (input !== undefined) {
    const offered = toolOf(m, tool)
    const edited = offered?.schema ? offered.schema.withDefaults(input) : input
    m.update(tool, {
      input: edited,
      ran: offered?.isIdempotent(edited) ? 'read' : 'write',
      review: { ...tool.review, input: edited },
    })
  }
  m.wake(tool)
}
