import { Fragment, type ReactNode } from 'react'
import type { RunListing } from '../../client/index.ts'
import { OldAnswer } from './Answer.tsx'
import { Booking } from './Booking.tsx'
import { Bubble } from './Bubble.tsx'
import type { Said } from './deliver.ts'
import type { History } from './history.ts'
import { LiveTurn, TurnControls } from './LiveTurn.tsx'
import { StoredMessage } from './StoredMessage.tsx'
import { TurnEnding } from './TurnEnding.tsx'
import { UnstartedMessage } from './UnstartedMessage.tsx'

interface Props {
  conversation: string
  history: History
  /** Whether something is still to be answered. */
  isBusy: boolean
  say(said: Said): void
}

type Entry = { key: string; at: number; view: ReactNode }

const LAST = Number.MAX_SAFE_INTEGER
const isTurn = ({ workflow }: RunListing) => workflow === 'chat'

function oldEntries({ old }: History): Entry[] {
  return old.map((exchange) => ({
    key: exchange.key,
    at: Date.parse(exchange.at),
    view: (
      <>
        <Bubble from="user" text={exchange.said} />
        <OldAnswer exchange={exchange} />
      </>
    ),
  }))
}

function messageEntries({ messages, runs }: History): Entry[] {
  const turns = new Map(runs.filter(isTurn).map((run) => [run.id, run]))
  return messages.flatMap((message, index) => {
    const run = turns.get(message.run_id)
    // A live turn's replies are drawn from its events.
    if (message.role === 'tool' || (message.model && run && !run.ended_at)) return []
    const results = messages.slice(index + 1, index + 1 + (message.tool_calls?.length ?? 0))
    const view = <StoredMessage message={message} results={results} run={run} />
    return { key: `message ${message.seq}`, at: Date.parse(message.created_at), view }
  })
}

/** When a run was last spoken of. */
function lastHeardOf({ messages, old }: History, { id, created_at }: RunListing): number {
  const message = messages.findLast(({ run_id }) => run_id === id)
  return Date.parse(message?.created_at ?? old.findLast(({ result }) => result?.run_id === id)?.at ?? created_at)
}

function turnEntries(history: History): Entry[] {
  const turns = history.runs.filter(isTurn)
  const started = new Set(history.messages.map(({ run_id }) => run_id))
  const last = turns.findLast(({ id }) => started.has(id))
  return turns.map((run) => {
    const isQueued = run.status === 'queued' && !started.has(run.id)
    const view = (
      <>
        {!started.has(run.id) && <UnstartedMessage run={run} />}
        {isQueued && <TurnControls run={run} note="Queued…" action="Withdraw" />}
        {!isQueued && (run.ended_at ? <TurnEnding run={run} /> : <LiveTurn run={run} isLast={run === last} />)}
      </>
    )
    return { key: run.id, at: isQueued ? LAST : lastHeardOf(history, run), view }
  })
}

function bookingEntries({ conversation, history, isBusy, say }: Props): Entry[] {
  return history.runs.flatMap((run) => {
    const transaction = history.transactions.find(({ run_id }) => run_id === run.id)
    if (!transaction) return []
    const lastAnswer = history.messages.findLast(({ run_id }) => run_id === run.id)?.text ?? ''
    const view = <Booking {...{ conversation, transaction, lastAnswer, isBusy, say }} />
    return { key: `booking ${run.id}`, at: lastHeardOf(history, run), view }
  })
}

/** A conversation's messages in order of time. Each turn's ending and each booking's card follows its last message. */
export function Transcript(props: Props) {
  const { history } = props
  return [...oldEntries(history), ...messageEntries(history), ...turnEntries(history), ...bookingEntries(props)]
    .sort((a, b) => a.at - b.at)
    .map(({ key, view }) => <Fragment key={key}>{view}</Fragment>)
}
