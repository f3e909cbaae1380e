import type { RunError } from '../base/failure.ts'
import { defined, isObject, type Json } from '../base/json.ts'
import type { Message } from '../engine/dialogue.ts'
import type { StreamEvent } from '../engine/events.ts'
import type { PartialRunView } from '../engine/inspect.ts'
import type { Machine } from '../engine/machine.ts'
import type { OpenRequest } from '../engine/messages.ts'

// What a token sees of its user's own runs and chat. Everything here is an allow-list: what is added to a run or an event
// stays hidden until it is named.

/** The path of a chat turn's own agent. Longer paths are inside its tools. */
const TURN = 'turn'

type UserRequest = Partial<OpenRequest> & Pick<OpenRequest, 'id' | 'kind'>
export type UserRunView = Omit<PartialRunView, 'input' | 'usage' | 'state' | 'waiting'> & { waiting?: UserRequest[] }

export const errorForUser = ({ code, message }: Pick<RunError, 'code' | 'message'>): RunError => ({
  code,
  message,
  node: null,
  attempt: null,
  retryable: false,
  details: null,
})

/** Without an `output` in its workflow, a run's output is its whole state. */
export const outputForUser = ({ header }: Machine): Json =>
  header.status === 'completed' ? (header.output ?? null) : null

/** A request for someone who may answer it. */
export function requestForAddressee(request: OpenRequest): OpenRequest {
  const { id, node, path, kind, prompt, schema, tool, by, editable, input_schema, signals, deadline } = request
  return defined({ id, node, path, kind, prompt, schema, tool, by, editable, input_schema, signals, deadline })
}

const requestForUser = (request: OpenRequest): UserRequest =>
  request.by === 'user' ? requestForAddressee(request) : { id: request.id, kind: request.kind }

export function runForUser(m: Machine, view: PartialRunView): UserRunView {
  const { id, conversation_id, transaction_id, user_id, workflow, version, status, created_at, ended_at } = view
  return {
    ...{ id, conversation_id, transaction_id, user_id, workflow, version, status, created_at, ended_at },
    output: outputForUser(m),
    error: view.error && errorForUser(view.error),
    waiting: view.waiting?.map(requestForUser),
  }
}

/** A failed tool shows only its error's code and message, and a workflow's whole state does not show. */
function resultForUser(result: Json, isError: boolean | undefined, isState: boolean | undefined): Json {
  if (!isError) return isState ? null : result
  const { code = null, message = null } = isObject(result) && isObject(result.error) ? result.error : {}
  return { error: { code, message } }
}

export function messageForUser(message: Message): Message {
  if (message.role === 'user') return message
  if (message.role === 'tool') {
    const [{ type, tool_call_id, name, result, is_error, is_state }] = message.parts
    const shown = resultForUser(result, is_error, is_state)
    return { role: 'tool', parts: [defined({ type, tool_call_id, name, result: shown, is_error })] }
  }
  const parts = message.parts.map(({ metadata: _, ...part }) => part)
  return defined({ role: 'assistant', parts, incomplete: message.incomplete })
}

/** The `data` of an event of the chat's own agent. */
function dataOfTurn({ type, data }: StreamEvent): object | undefined {
  switch (type) {
    case 'node.delta':
    case 'node.reasoning':
    case 'tool.called':
      return data
    case 'tool.returned':
      return {
        id: data.id,
        name: data.name,
        ok: data.ok,
        refused: data.refused,
        result: resultForUser(data.result, !data.ok, data.is_state),
      }
    case 'model.returned':
      return data.purpose === 'reply' ? { purpose: data.purpose, text: data.text, finish: data.finish } : undefined
    case 'node.retrying':
      return {}
    default:
      return undefined
  }
}

function dataOfRun(m: () => Machine, { type, data }: StreamEvent): object | undefined {
  switch (type) {
    case 'run.started':
      return { workflow: data.workflow, resumed: data.resumed }
    case 'run.waiting':
      return { waiting: data.waiting.map(requestForUser) }
    case 'run.completed':
      return { output: outputForUser(m()) }
    case 'run.compensating':
    case 'run.failed':
    case 'run.cancelled':
      return { error: errorForUser(data.error) }
    case 'request.opened':
      return requestForUser(data)
    case 'request.closed':
      return { id: data.id, reason: data.reason }
    case 'intent.replied':
      return data
    default:
      return undefined
  }
}

/** The event as a token sees it, if it sees it at all. Its `data` has fewer members than its type says. */
export function eventForUser<Event extends StreamEvent>(run: { machine: Machine }, event: Event): Event | undefined {
  const { seq, run_id, type, at, node, path, attempt } = event
  const ofTurn = path === TURN && run.machine.plan.isChat ? dataOfTurn(event) : undefined
  if (ofTurn) return { seq, run_id, type, at, node, path, attempt, data: defined(ofTurn) } as Event
  const data = dataOfRun(() => run.machine, event)
  return data && ({ seq, run_id, type, at, data: defined(data) } as Event)
}
