import type { JsonObject, TypedEvent } from '../../client/index.ts'
import { JsonView } from '../ui/JsonView.tsx'
import { type Attempt, isActive, statusAt, wasRejected } from './attempt.ts'
import { Part } from './Part.tsx'

type Call = { called: TypedEvent<'tool.called'>; returned?: TypedEvent<'tool.returned'>['data']; isHeld?: boolean }

/** A model may use an id again in a later reply, so each event goes with the latest call that has its id. */
function callsOf({ events }: Attempt, seq: number): Call[] {
  const calls: Call[] = []
  const byId = new Map<string | undefined, Call>()
  for (const event of events.filter((event) => event.seq <= seq)) {
    if (event.type === 'tool.called') {
      const call = { called: event }
      calls.push(call)
      byId.set(event.data.id, call)
    } else if (event.type === 'tool.returned') Object.assign(byId.get(event.data.id) ?? {}, { returned: event.data })
    else if (event.type === 'request.opened' || event.type === 'request.closed') {
      const call = byId.get(event.type === 'request.opened' ? event.data.tool?.id : event.data.id)
      if (!call) continue
      call.isHeld = event.type === 'request.opened'
      byId.set(event.data.id, call)
    }
  }
  return calls
}

function outcomeOf({ returned, isHeld }: Call, isUnderWay: boolean): [status: string, words: string] {
  if (!returned && !isUnderWay) return ['cancelled', 'no result']
  if (!returned) return isHeld ? ['waiting', 'waits for approval'] : ['running', 'running']
  if (wasRejected(returned)) return ['failed', 'not approved, so not made']
  if (returned.refused) return ['failed', 'refused, so not made']
  return returned.ok ? ['completed', 'done'] : ['failed', 'failed']
}

function detailsOf({ called, returned }: Call): JsonObject {
  const { input, reason } = returned?.review ?? {}
  return {
    'the model asked for': called.data.input,
    ...(input !== undefined && { 'the approver changed it to': input }),
    ...(reason && { 'the approver said': reason }),
    ...(returned && { result: returned.result }),
  }
}

export function ToolCalls({ attempt, seq }: { attempt: Attempt; seq: number }) {
  const calls = callsOf(attempt, seq)
  if (calls.length === 0) return null
  return (
    <Part title="Tool calls">
      {calls.map((call) => {
        const { called, returned } = call
        const [status, words] = outcomeOf(call, isActive(statusAt(attempt, seq).status))
        return (
          <details key={called.seq}>
            <summary>
              <code>{called.data.name}</code>{' '}
              <span className="badge" data-status={status}>
                {words}
              </span>
              {returned?.review?.input !== undefined && <span className="muted small"> with an edited input</span>}
            </summary>
            <JsonView value={detailsOf(call)} />
          </details>
        )
      })}
    </Part>
  )
}
