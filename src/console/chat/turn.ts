import { isObject } from '../../base/json.ts'
import type { EventType, Json, OpenRequest, TypedEvent, TypedReasoningEvent } from '../../client/index.ts'

export type Progress = { path: string; status: 'running' | 'completed' | 'failed' | 'cancelled' | 'rejected' }
export type ToolUse = { id: string; name: string; input: Json; result?: Json; isError?: boolean; steps: Progress[] }
type Reply = { text: string; reasoning: string }
/** A request that has closed stays, so that the next does not move under the pointer. */
type Asked = { request: OpenRequest; isClosed: boolean }
type Part = ({ kind: 'reply' } & Reply) | ({ kind: 'tool' } & ToolUse) | ({ kind: 'request' } & Asked)

/** The state of a chat turn, built from its events so far. */
export interface Turn {
  parts: Part[]
  /** The reply being streamed. It moves to `parts` when the model returns, and is dropped if the call fails. */
  partial?: Reply & { attempt?: number }
}

export const NEW_TURN: Turn = { parts: [] }
const NO_REPLY: Reply = { text: '', reasoning: '' }

const isRejection = (answer: Json) =>
  answer === false || (isObject(answer) && (answer.approved ?? answer.approve) === false)

const STEP_STATUS: Partial<Record<EventType, Progress['status']>> = {
  'node.started': 'running',
  'node.completed': 'completed',
  'node.failed': 'failed',
  'node.cancelled': 'cancelled',
}

function updateTool(turn: Turn, isIt: (tool: ToolUse) => boolean, change: (tool: ToolUse) => Partial<ToolUse>): Turn {
  const index = turn.parts.findLastIndex((part) => part.kind === 'tool' && part.result === undefined && isIt(part))
  const part = turn.parts[index]
  return part?.kind === 'tool' ? { ...turn, parts: turn.parts.with(index, { ...part, ...change(part) }) } : turn
}

function noteStep(turn: Turn, call: string, step: Progress): Turn {
  return updateTool(
    turn,
    ({ name }) => call.startsWith(`${name}[`),
    ({ steps }) => {
      const index = steps.findIndex(({ path }) => path === step.path)
      return { steps: index < 0 ? [...steps, step] : steps.with(index, step) }
    },
  )
}

export function foldTurn(turn: Turn, event: TypedEvent | TypedReasoningEvent): Turn {
  // A path below the turn's own node belongs to a workflow that runs as a tool.
  const [, call, ...below] = event.path?.split('/') ?? []
  if (event.type === 'node.delta' || event.type === 'node.reasoning') {
    if (call) return turn
    const { attempt, data } = event
    const before = (turn.partial?.attempt === attempt && turn.partial) || NO_REPLY
    const field = event.type === 'node.delta' ? 'text' : 'reasoning'
    return { ...turn, partial: { ...before, attempt, [field]: before[field].slice(0, data.offset) + data.text } }
  }
  const { type, data, path = '' } = event
  if (type === 'request.opened')
    return { ...turn, parts: [...turn.parts, { kind: 'request', request: data, isClosed: false }] }
  if (type === 'request.closed') {
    const close = (part: Part) =>
      part.kind === 'request' && part.request.id === data.id ? { ...part, isClosed: true } : part
    return { ...turn, parts: turn.parts.map(close) }
  }
  if (call && below.length > 0) {
    const hasAsked = turn.parts.some(
      (part) =>
        part.kind === 'request' && part.request.path === path && part.request.kind === 'human' && !part.request.tool,
    )
    const isRejected = type === 'node.completed' && hasAsked && isRejection(data.output)
    const status = isRejected ? 'rejected' : below.length === 1 && STEP_STATUS[type]
    return status ? noteStep(turn, call, { path: below.join('/'), status }) : turn
  }
  switch (type) {
    case 'tool.called': {
      const tool = { id: data.id, name: data.name, input: data.input, steps: [] }
      return { ...turn, parts: [...turn.parts, { kind: 'tool', ...tool }] }
    }
    case 'tool.returned':
      return updateTool(
        turn,
        ({ id }) => id === data.id,
        () => ({ result: data.result, isError: !data.ok }),
      )
    case 'model.returned': {
      if (call || data.purpose !== 'reply') return turn
      const reply = { text: data.text ?? '', reasoning: turn.partial?.reasoning ?? '' }
      return { ...turn, parts: [...turn.parts, { kind: 'reply', ...reply }], partial: undefined }
    }
    case 'model.failed':
    case 'node.retrying':
    case 'node.failed':
      return call ? turn : { ...turn, partial: undefined }
    default:
      return turn
  }
}
