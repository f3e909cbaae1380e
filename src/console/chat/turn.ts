import type { EventType, Json, OpenRequest, TypedEvent } from '../../client/index.ts'

export type Progress = { path: string; status: 'running' | 'completed' | 'failed' | 'cancelled' }
export type ToolUse = { id: string; name: string; input: Json; result?: Json; isError?: boolean; steps: Progress[] }
export type Part = { seq: number } & ({ kind: 'text'; text: string } | ({ kind: 'tool' } & ToolUse))

/** The state of a chat turn, built from its events so far. */
export interface Turn {
  parts: Part[]
  /** The reply being streamed. It moves to `parts` when the model returns, and is dropped if the call fails. */
  partial?: { attempt?: number; text: string }
  requests: OpenRequest[]
}

export const NEW_TURN: Turn = { parts: [], requests: [] }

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

export function foldTurn(turn: Turn, event: TypedEvent): Turn {
  // A path below the turn's own node belongs to a workflow that runs as a tool.
  const [, call, step, deeper] = event.path?.split('/') ?? []
  if (event.type === 'node.delta') {
    if (call) return turn
    const before = turn.partial?.attempt === event.attempt ? (turn.partial?.text ?? '') : ''
    return { ...turn, partial: { attempt: event.attempt, text: before.slice(0, event.data.offset) + event.data.text } }
  }
  const { seq, type, data } = event
  if (type === 'request.opened') return { ...turn, requests: [...turn.requests, data] }
  if (type === 'request.closed') return { ...turn, requests: turn.requests.filter(({ id }) => id !== data.id) }
  if (call && step) {
    const status = STEP_STATUS[type]
    return status && !deeper ? noteStep(turn, call, { path: step, status }) : turn
  }
  switch (type) {
    case 'tool.called': {
      const tool = { id: data.id, name: data.name, input: data.input, steps: [] }
      return { ...turn, parts: [...turn.parts, { seq, kind: 'tool', ...tool }] }
    }
    case 'tool.returned':
      return updateTool(
        turn,
        ({ id }) => id === data.id,
        () => ({ result: data.result, isError: !data.ok }),
      )
    case 'model.returned': {
      if (call || data.purpose !== 'reply') return turn
      const said: Part[] = data.text ? [{ seq, kind: 'text', text: data.text }] : []
      return { ...turn, parts: [...turn.parts, ...said], partial: undefined }
    }
    case 'model.failed':
    case 'node.retrying':
    case 'node.failed':
      return call ? turn : { ...turn, partial: undefined }
    default:
      return turn
  }
}
