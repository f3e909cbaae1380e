import { useState } from 'react'
import { messageOf } from '../../base/failure.ts'
import { isObject } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { type Json, type OpenRequest, RondoError, type Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { SchemaForm } from './SchemaForm.tsx'
import './forms.css'

export interface RequestCardProps {
  runId: string
  request: OpenRequest
  onAnswered?(run: Run): void
  /** Called if the request had already closed, so that a page that removes this card can show the reason itself. */
  onTooLate?(reason: string): void
}

const TOO_LATE = 'Your answer was not taken: someone answered first, the deadline passed, or the run has ended.'
const HEADINGS = { human: 'Needs an answer', signal: 'Waits for a signal', timer: 'Waits for a time' }

function signalSchema(names: string[]): Json {
  const name = { title: 'Signal', enum: names, ...(names.length === 1 && { default: names[0] ?? '' }) }
  return { type: 'object', required: ['name'], properties: { name, data: { title: 'Data' } } }
}

/** One open request of a run, with a form to answer it or send its signal. */
export function RequestCard(props: RequestCardProps) {
  return <Card key={`${props.runId} ${props.request.id}`} {...props} />
}

function Card({ runId, request, onAnswered, onTooLate }: RequestCardProps) {
  const { kind, prompt, tool, deadline, schema = { type: 'string' } } = request
  const [outcome, setOutcome] = useState<string>()
  const [failure, setFailure] = useState<string>()
  const [isBusy, setBusy] = useState(false)
  const [sent, setSent] = useState(0)

  async function settle(sending: Promise<Run>, onTaken: () => void) {
    try {
      const run = await sending
      onTaken()
      onAnswered?.(run)
    } catch (thrown) {
      if (!(thrown instanceof RondoError) || thrown.status !== 409) throw thrown
      setOutcome(TOO_LATE)
      onTooLate?.(TOO_LATE)
    }
  }

  const answer = (value: Json) => settle(api.runs.answer(runId, request.id, value), () => setOutcome('Answered.'))

  // A wait may skip a signal or collect several, so the form stays after sending one.
  const signal = (value: Json) =>
    isObject(value) && settle(api.runs.signal(runId, String(value.name), value.data), () => setSent(sent + 1))

  function decide(value: boolean) {
    setBusy(true)
    setFailure(undefined)
    answer(value)
      .catch((thrown) => setFailure(messageOf(thrown)))
      .finally(() => setBusy(false))
  }

  function controls() {
    if (outcome || kind === 'timer') return null
    if (kind === 'signal')
      return (
        <SchemaForm
          schema={signalSchema(request.signals ?? [])}
          label="Signal to send"
          submitLabel="Send signal"
          onSubmit={signal}
        />
      )
    if (!isObject(schema) || schema.type !== 'boolean')
      return <SchemaForm schema={schema} label="Your answer" submitLabel="Send answer" onSubmit={answer} />
    return (
      <div className="form-actions">
        <button type="button" className="primary" disabled={isBusy} onClick={() => decide(true)}>
          Approve
        </button>
        <button type="button" disabled={isBusy} onClick={() => decide(false)}>
          Reject
        </button>
      </div>
    )
  }

  return (
    <article className={`request-card request-${kind}`} aria-label={`${HEADINGS[kind]}: ${request.path}`}>
      <p className="request-about">
        <strong>{HEADINGS[kind]}</strong>
        <code>{request.path}</code>
        {deadline && (
          <span>
            until{' '}
            <time dateTime={deadline}>
              {new Date(deadline).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
            </time>
          </span>
        )}
      </p>
      {tool ? (
        <>
          <p className="request-prompt">
            Allow a call to <code>{tool.name}</code> with this input?
          </p>
          <pre className="request-input">{stringifyJson(tool.input, null, 2)}</pre>
        </>
      ) : (
        prompt && <p className="request-prompt">{prompt}</p>
      )}
      {controls()}
      {failure && (
        <p className="field-error" role="alert">
          {failure}
        </p>
      )}
      <p className="request-outcome" role="status">
        {outcome ?? (sent > 0 && `Signals sent: ${sent}.`)}
      </p>
    </article>
  )
}
