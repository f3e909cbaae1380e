import { isObject } from '../../base/json.ts'
import type { Message, RunListing } from '../../client/index.ts'
import { filesIn } from '../ui/file-info.ts'
import { Answer } from './Answer.tsx'
import { Bubble } from './Bubble.tsx'
import { useTurnRun } from './history.ts'
import { Reasoning } from './Reasoning.tsx'
import { ToolCall } from './ToolCall.tsx'
import { useRejections } from './turn-events.ts'

interface Props {
  message: Message
  /** The messages that hold the results of its tool calls. */
  results: Message[]
  /** Missing if the run is too old to be listed. */
  run?: RunListing
}

const CUT_OFF = 'This answer was cut off'
const REASONS = new Map([
  ['max_tokens', 'it reached the length limit'],
  ['content_filter', "the provider's content filter stopped it"],
  ['cancelled', 'it was stopped'],
  ['failed', 'the turn failed'],
])

function CutOff({ run }: { run: RunListing }) {
  const output = useTurnRun(run, run.status === 'completed').data?.output
  const reason = REASONS.get(isObject(output) ? String(output.stop_reason) : run.status)
  return <p className="chat-warning">{reason ? `${CUT_OFF}: ${reason}.` : `${CUT_OFF}.`}</p>
}

export function StoredMessage({ message, results, run }: Props) {
  const { role, text = '', parts = [], tool_calls = [], incomplete, from_intent, model } = message
  const rejections = useRejections(tool_calls.length > 0 ? run : undefined)
  if (role === 'user') return <Bubble from="user" text={text} files={filesIn(parts)} />
  if (from_intent) return <Answer text={text} />
  const reasoning = parts.flatMap((part) => (part.type === 'reasoning' && part.text) || []).join('\n\n')
  return (
    <>
      {reasoning && <Reasoning text={reasoning} />}
      {text && <Bubble from={model || incomplete ? 'model' : 'workflow'} text={text} />}
      {incomplete && (run ? <CutOff run={run} /> : <p className="chat-warning">{CUT_OFF}.</p>)}
      {tool_calls.map(({ id, name, input }) => {
        const { result, is_error: isError, review } = results.find(({ tool_call_id }) => tool_call_id === id) ?? {}
        const steps = rejections.get(id) ?? []
        return <ToolCall key={id} tool={{ id, name, input, result, isError, steps }} approvedInput={review?.input} />
      })}
    </>
  )
}
