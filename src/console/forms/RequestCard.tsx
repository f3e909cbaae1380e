import { useQuery } from '@tanstack/react-query'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { isObject, toText } from '../../base/json.ts'
import { type Json, type OpenRequest, RondoError, type Run } from '../../client/index.ts'
import { isTransient } from '../../client/transport.ts'
import { api } from '../api.ts'
import { sendOnce } from '../once.ts'
import { Decision } from './Decision.tsx'
import { closingQuery, isYesOrNo, type Outcome, outcomeOfAnswer, outcomeOfClosing } from './outcome.ts'
import { HEADINGS, Question } from './Question.tsx'
import { draftSweep, dropDrafts, requestDraft } from './request-drafts.ts'
import { type KeptEntry, SchemaForm } from './SchemaForm.tsx'
import './forms.css'

export interface RequestCardProps {
  runId: string
  request: OpenRequest
  /** The request is no longer open. The card keeps its size, and says how it closed. */
  isClosed?: boolean
  /** Shown at the top of the card. */
  children?: ReactNode
  onAnswered?(): void
}

const TOO_LATE = 'Your answer was not taken: someone answered first, the deadline passed, or the run has ended.'
const MAY_BE_TAKEN = 'What you sent may have been taken. The run shows whether it was.'

function signalSchema(names: string[]): Json {
  const name = { title: 'Signal', enum: names, ...(names.length === 1 && { default: names[0] ?? '' }) }
  return { type: 'object', required: ['name'], properties: { name, data: { title: 'Data' } } }
}

/** One request of a run, with a form to answer it or send its signal. Only typing and editing change its height. */
export function RequestCard(props: RequestCardProps) {
  return <Card key={`${props.runId} ${props.request.id}`} {...props} />
}

function Card({ runId, request, isClosed = false, children, onAnswered }: RequestCardProps) {
  const { id, kind, schema = { type: 'string' } } = request
  const [sent, setSent] = useState<Outcome>()
  const [isTooLate, setTooLate] = useState(false)
  // Set until the server has answered what was sent, which it may have taken all the same.
  const [isUnsure, setUnsure] = useState(false)
  const [takesMore, setTakesMore] = useState(false)
  const status = useRef<HTMLDivElement>(null)
  const closedElsewhere = !sent && (isClosed || isTooLate)
  const closing = useQuery({ ...closingQuery(runId, id), enabled: closedElsewhere }).data
  useQuery(draftSweep)
  useEffect(() => {
    if (closing) dropDrafts(runId, id)
  }, [closing, runId, id])

  async function send(what: Json, outcome: Outcome, post: (options: { idempotencyKey: string }) => Promise<Run>) {
    setUnsure(true)
    try {
      const run = await sendOnce([kind, runId, id, what], post)
      dropDrafts(runId, id)
      setSent(outcome)
      setUnsure(false)
      // A wait may skip a signal, or collect several.
      setTakesMore(kind === 'signal' && run.waiting.some((open) => open.id === id))
      onAnswered?.()
    } catch (thrown) {
      setUnsure(isTransient(thrown))
      if (!(thrown instanceof RondoError) || thrown.status !== 409) throw thrown
      setTooLate(true)
    }
    // The button that had the focus is about to be hidden.
    if (status.current?.parentElement?.contains(document.activeElement)) status.current.focus({ preventScroll: true })
  }

  const answer = (value: Json) =>
    send(value, outcomeOfAnswer(request, value), (options) => api.runs.answer(runId, id, value, options))

  function signal(value: Json) {
    const { name = '', data } = isObject(value) ? value : {}
    const outcome: Outcome = { tone: 'sent', title: `Sent ${name}`, detail: data === undefined ? data : toText(data) }
    return send(value, outcome, (options) => api.runs.signal(runId, String(name), data, options))
  }

  function controls() {
    if (kind === 'timer') return null
    if (isYesOrNo(request)) return <Decision runId={runId} request={request} answer={answer} />
    const store = requestDraft<KeptEntry>(runId, id, 'answer')
    if (kind === 'human')
      return (
        <SchemaForm schema={schema} store={store} label="Your answer" submitLabel="Send answer" onSubmit={answer} />
      )
    const names = signalSchema(request.signals ?? [])
    return (
      <SchemaForm schema={names} store={store} label="Signal to send" submitLabel="Send signal" onSubmit={signal} />
    )
  }

  const closed: Outcome = isUnsure
    ? { tone: 'closed', title: 'Closed', detail: MAY_BE_TAKEN }
    : { ...outcomeOfClosing(request, closing), detail: isTooLate ? TOO_LATE : undefined }
  const outcome = closedElsewhere ? closed : sent
  return (
    <article
      className={`request-card request-${kind}`}
      data-outcome={outcome?.tone}
      aria-label={`${HEADINGS[kind]}: ${request.path}`}
    >
      {children}
      <Question request={request} />
      <div className="request-reply">
        <div className="request-controls">{controls()}</div>
        <div ref={status} className="request-outcome" role="status" tabIndex={outcome ? 0 : -1}>
          {outcome && (
            <p className="row spread">
              <strong>{outcome.title}</strong>
              {sent && takesMore && !isClosed && (
                <button type="button" className="link" onClick={() => setSent(undefined)}>
                  Send another
                </button>
              )}
            </p>
          )}
          {outcome?.detail && <p className="text">{outcome.detail}</p>}
        </div>
      </div>
    </article>
  )
}
