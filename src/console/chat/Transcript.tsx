import { Fragment, type ReactNode } from 'react'
import type { Message } from '../../client/index.ts'
import { Booking } from './Booking.tsx'
import { Bubble } from './Bubble.tsx'
import { ExchangeView } from './ExchangeView.tsx'
import type { Exchange, useExchanges } from './exchanges.ts'
import type { History } from './history.ts'
import { LiveTurn } from './LiveTurn.tsx'
import { ToolCall } from './ToolCall.tsx'
import { TurnEnding } from './TurnEnding.tsx'

type Entry = { key: string; at: string; view: ReactNode }
type Intents = ReturnType<typeof useExchanges>

function Stored({ message, later }: { message: Message; later: Message[] }) {
  const { role, text, tool_calls = [] } = message
  return (
    <>
      {text && <Bubble from={role === 'user' ? 'user' : 'assistant'} text={text} />}
      {tool_calls.map(({ id, name, input }) => {
        const answer = later.find(({ tool_call_id }) => tool_call_id === id)
        return (
          <ToolCall key={id} tool={{ id, name, input, result: answer?.result, isError: answer?.is_error, steps: [] }} />
        )
      })}
    </>
  )
}

function turnEntries({ messages, runs }: History): Entry[] {
  const turns = runs.filter(({ workflow }) => workflow === 'chat')
  const live = new Set(turns.filter(({ ended_at }) => !ended_at).map(({ id }) => id))
  const said = messages.flatMap((message, index) => {
    // A sentence is shown by its exchange, which has the booking's controls.
    if (message.from_intent) return []
    if (message.role === 'tool' || (message.role === 'assistant' && live.has(message.run_id))) return []
    const later = messages.slice(index + 1, index + 1 + (message.tool_calls?.length ?? 0))
    return [{ key: `message ${message.seq}`, at: message.created_at, view: <Stored message={message} later={later} /> }]
  })
  const endings = turns.map((run) => ({
    key: run.id,
    at: messages.findLast(({ run_id }) => run_id === run.id)?.created_at ?? run.created_at,
    view: run.ended_at ? <TurnEnding run={run} /> : <LiveTurn run={run} />,
  }))
  return [...said, ...endings]
}

const intentOf = ({ request, result }: Exchange) => ('domain' in request ? request : result?.intent)

function intentEntries({ exchanges, send, resend, isBusy }: Intents): Entry[] {
  const customer = exchanges.map(intentOf).findLast((intent) => intent?.operation === 'init')?.parameters
  return exchanges.map((exchange) => {
    const { key, at, result } = exchange
    const runId = result?.run_id
    const isLatest = exchanges.findLast((other) => other.result?.run_id === runId) === exchange
    const domain = intentOf(exchange)?.domain
    const view = (
      <ExchangeView exchange={exchange} onResend={() => resend(key)}>
        {runId && domain && isLatest && (
          <Booking runId={runId} domain={domain} after={key} customer={customer} isBusy={isBusy} send={send} />
        )}
      </ExchangeView>
    )
    return { key, at, view }
  })
}

/** The assistant's turns and the intents of one conversation, in order of time. */
export function Transcript({ history, intents }: { history: History; intents: Intents }) {
  return [...turnEntries(history), ...intentEntries(intents)]
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
    .map(({ key, view }) => <Fragment key={key}>{view}</Fragment>)
}
