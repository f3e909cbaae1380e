import type { UIMessage } from 'ai'
import type { StoredMessage } from '../../conversation/storage/chat.ts'
import type { Transcript, TurnState } from '../../conversation/transcript.ts'
import { messageIdOf, OWN_ID } from '../../conversation/turns.ts'
import type { Message } from '../../engine/dialogue.ts'
import { textOf, toolResultsOf } from '../../engine/parts.ts'
import { hasEnded } from '../../engine/records.ts'
import { filePartOf } from './files.ts'
import { askedOf, outcomeOf } from './parts.ts'

type Part = UIMessage['parts'][number]

const textPart = (text: string): Part => ({ type: 'text', text, state: 'done' })

/** One reply of the model. `later` begins with the results of its calls. */
function stepOf({ parts }: Message, later: Message[], approvals: Map<string, string>): Part[] {
  const end = later.findIndex(({ role }) => role !== 'tool')
  const results = toolResultsOf(end < 0 ? later : later.slice(0, end))
  const shown = parts.flatMap((part): Part[] => {
    if (part.type === 'text' || part.type === 'reasoning')
      return part.text ? [{ type: part.type, text: part.text, state: 'done' }] : []
    if (part.type !== 'tool_call') return []
    const call = { type: `tool-${part.name}`, toolCallId: part.id, input: part.input, providerExecuted: true } as const
    const [result, id] = [results.find(({ tool_call_id }) => tool_call_id === part.id), approvals.get(part.id)]
    if (!result)
      return [id ? { ...call, state: 'approval-requested', approval: { id } } : { ...call, state: 'input-available' }]
    const outcome = outcomeOf(result.result, result.is_error === true)
    if (outcome.state !== 'output-denied') return [{ ...call, ...outcome }]
    return [{ ...call, ...outcome, approval: { id: part.id, approved: false } }]
  })
  return [{ type: 'step-start' }, ...shown]
}

/** All that a turn has said and done, as one message. */
function answerOf(id: string, stored: Message[], turn: TurnState | undefined): UIMessage {
  const approvals = new Map<string, string>()
  const questions: Part[] = []
  for (const request of turn?.waiting ?? []) {
    const asked = askedOf(request)
    if (asked && 'text' in asked) questions.push(textPart(asked.text))
    else if (asked) approvals.set(asked.toolCallId, request.id)
  }
  const messages = [...stored, ...(turn?.pending ?? [])]
  const steps = messages.flatMap((message, index) =>
    message.role === 'assistant' ? stepOf(message, messages.slice(index + 1), approvals) : [],
  )
  return { id, role: 'assistant', parts: [...steps, ...questions], ...(turn && { metadata: { status: turn.status } }) }
}

/** A sentence and its answer, or a stored question, belongs to no turn's answer. */
const isOfAnswer = ({ message }: StoredMessage) =>
  message.role === 'tool' || (message.role === 'assistant' && (message.model !== undefined || message.incomplete))

/** A turn's answer stands where its latest message does, so one that waited for staff comes after what was said meanwhile. */
export function uiMessagesOf({ messages, turns, questions, files }: Transcript, base: string): UIMessage[] {
  const byRun = Map.groupBy(messages, ({ run }) => run)
  const asked = new Set<string>()
  const shown: UIMessage[] = []
  for (const stored of messages) {
    const { run, seq, fromIntent, message } = stored
    const ofRun = byRun.get(run) ?? []
    const startsTurn = message.role === 'user' && !fromIntent && ofRun[0] === stored
    if (message.role !== 'tool' && !isOfAnswer(stored)) {
      const id = startsTurn ? messageIdOf(stored) : `${OWN_ID}${seq}`
      const attached = message.parts.flatMap((part) => (part.type === 'file' && 'id' in part && files[part.id]) || [])
      const text = textOf(message)
      const parts = [
        ...attached.map((file) => filePartOf(base, file)),
        ...(text || !attached[0] ? [textPart(text)] : []),
      ]
      // A turn that regenerates has a message of its own to the model, under the first one's id.
      if (!asked.has(id)) shown.push({ id, role: message.role, parts })
      asked.add(id)
    }
    if (ofRun.at(-1) !== stored) continue
    const [said, turn] = [ofRun.filter(isOfAnswer).map(({ message }) => message), turns[run]]
    if (said.length > 0 || (turn && (!hasEnded(turn.status) || turn.status === 'failed')))
      shown.push(answerOf(run, said, turn))
  }
  for (const { id, prompt } of questions) shown.push({ id: OWN_ID + id, role: 'assistant', parts: [textPart(prompt)] })
  return shown
}
