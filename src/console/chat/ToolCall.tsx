import { isObject, type Json } from '../../base/json.ts'
import { Files } from '../ui/Files.tsx'
import { filesIn } from '../ui/file-info.ts'
import { JsonView } from '../ui/JsonView.tsx'
import type { ToolUse } from './turn.ts'

const MARKS = { running: '…', completed: '✓', failed: '✕', cancelled: '–', rejected: '✕' }

interface Props {
  tool: ToolUse
  /** Whether its turn waits for someone. */
  isWaiting?: boolean
  /** The input that it ran with, if whoever approved it changed that. */
  approvedInput?: Json
}

function statusOf({ result, isError, steps }: ToolUse, isWaiting?: boolean): string {
  if (result === undefined) return isWaiting ? 'waiting' : 'running'
  const code = isError && isObject(result) && isObject(result.error) && result.error.code
  if (code === 'not_approved') return 'not approved'
  if (steps.some(({ status }) => status === 'rejected')) return 'rejected'
  return code === 'cancelled' ? code : isError ? 'failed' : 'completed'
}

/** The status whose colour it has. */
const toneOf = (status: string) => (status === 'rejected' || status === 'not approved' ? 'failed' : status)

export function ToolCall({ tool, isWaiting, approvedInput }: Props) {
  const { name, input, result, steps } = tool
  const status = statusOf(tool, isWaiting)
  return (
    <div className="tool-call">
      <details>
        <summary>
          <code>{name}</code>{' '}
          <span className="badge" data-status={toneOf(status)}>
            {status}
          </span>
        </summary>
        <p>Input</p>
        <JsonView value={input} />
        {approvedInput !== undefined && (
          <>
            <p>Input as it was changed and approved</p>
            <JsonView value={approvedInput} />
          </>
        )}
        {result !== undefined && (
          <>
            <p>Result</p>
            <JsonView value={result} />
          </>
        )}
      </details>
      {steps.length > 0 && (
        <ol className="tool-steps" aria-label={`Steps of ${name}`}>
          {steps.map((step) => (
            <li key={step.path} data-status={toneOf(step.status)}>
              <span role="img" aria-label={step.status}>
                {MARKS[step.status]}
              </span>{' '}
              {step.path}
              {step.status === 'rejected' && ': rejected'}
            </li>
          ))}
        </ol>
      )}
      <Files files={filesIn(result)} />
    </div>
  )
}
