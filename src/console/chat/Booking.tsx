import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { Link } from 'wouter'
import { isObject } from '../../base/json.ts'
import type { JsonObject, Run } from '../../client/index.ts'
import { api } from '../api.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { SchemaForm } from '../forms/SchemaForm.tsx'
import type { SendIntent } from './exchanges.ts'
import { inWords, type Offer, type Order, offersShape, orderShape, priceText } from './goods.ts'
import { OrderSummary } from './OrderSummary.tsx'

interface Props {
  runId: string
  domain: string
  /** The key of the transaction's latest exchange. A new key reloads the run, so that no stale control is shown. */
  after: string
  /** The name, phone and address that the user last entered. */
  customer?: JsonObject
  isBusy: boolean
  send: SendIntent
}

const REFRESH_MS = 3_000

function detailsSchema(domain: string): JsonObject {
  const text = (title: string) => ({ type: 'string', title })
  const properties = {
    name: text('Name'),
    phone: text('Phone'),
    ...(domain !== 'mobility' && { address: text('Address') }),
  }
  return { type: 'object', required: Object.keys(properties), properties }
}

function Offers({ offers, onPick }: { offers: Offer[]; onPick(offer: Offer): void }) {
  return (
    <ol className="offers" aria-label="Offers">
      {offers.map((offer) => (
        <li key={offer.id}>
          <button type="button" onClick={() => onPick(offer)}>
            <strong>{offer.name}</strong>
            <span className="offer-price">{priceText(offer.price)}</span>
            <span className="offer-about">{[offer.provider, offer.description].filter(Boolean).join(' · ')}</span>
          </button>
        </li>
      ))}
    </ol>
  )
}

function headingOf({ state, ended_at, workflow }: Run, order: Order | undefined, isAwaitingSeller: boolean): string {
  if (order?.id) return `Order ${order.status === 'ACTIVE' ? 'placed' : order.status.toLowerCase()}`
  if (state.stage === 'unsure' || state.stage === 'abandoned') return 'The seller has not said if it is placed'
  if (ended_at) return 'Ended'
  if (order) return isAwaitingSeller ? 'Your order' : 'Not ordered yet'
  return !isAwaitingSeller && offersShape.safeParse(state.offers).data?.length ? 'Pick an offer' : inWords(workflow)
}

/** Focuses the new card if focus was lost because the button that had it was removed with the previous card. */
function takeLostFocus(card: HTMLElement | null) {
  if (document.activeElement === document.body) card?.focus({ preventScroll: true })
}

/** A transaction as it stands now, with a control for each intent that its run is waiting for. */
export function Booking({ runId, domain, after, customer, isBusy, send }: Props) {
  const [isCancelling, setCancelling] = useState(false)
  const { data: run, error } = useQuery({
    queryKey: ['booking', runId, after],
    queryFn: () => api.runs.get(runId, { wait: 1 }),
    refetchInterval: ({ state }) => (state.data?.ended_at || state.error ? false : REFRESH_MS),
  })
  if (!run) return error && <p className="chat-failure">This transaction cannot be read: {error.message}</p>

  const accepts = new Set(run.waiting.flatMap(({ signals = [] }) => signals))
  const offers = (accepts.has('select') && offersShape.safeParse(run.state.offers).data) || []
  const order = orderShape.safeParse(run.state.order).data
  const isSandbox = isObject(run.state.booking) && run.state.booking.sandbox === true
  const context = { transaction_id: run.transaction_id ?? undefined }
  const act = (said: string, operation: string, parameters: JsonObject = {}) =>
    send(said, { domain, operation, parameters, context })
  const list = <Offers offers={offers} onPick={({ id, name }) => act(`Pick ${name}`, 'select', { offer_id: id })} />
  const form = (
    <SchemaForm
      schema={detailsSchema(domain)}
      initial={customer}
      label="Your details"
      submitLabel="Get the final price"
      onSubmit={(details) => isObject(details) && act(Object.values(details).join(', '), 'init', details)}
    />
  )

  return (
    <fieldset ref={takeLostFocus} tabIndex={-1} className="booking card stack" disabled={isBusy} aria-label="Booking">
      <header className="row">
        <h2>{headingOf(run, order, isBusy || !accepts.has('select'))}</h2>
        {isSandbox && <span className="badge sandbox-mark">Sandbox: nothing real is booked</span>}
        <Link href={`/runs/${runId}`}>View run</Link>
      </header>
      {order && <OrderSummary order={order} />}
      {offers.length > 0 && !order && list}
      {accepts.has('init') && !accepts.has('confirm') && form}
      {run.waiting.map(
        (request) => request.kind === 'human' && <RequestCard key={request.id} runId={runId} request={request} />,
      )}
      <div className="form-actions">
        {accepts.has('confirm') && (
          // The intent carries the price on screen, so that the user cannot confirm a different one.
          <button
            type="button"
            className="primary"
            onClick={() => act('Confirm', 'confirm', order?.price ? { price: order.price } : {})}
          >
            Confirm order{order?.price && ` for ${priceText(order.price)}`}
          </button>
        )}
        {accepts.has('status') && !isCancelling && (
          <button type="button" onClick={() => act("What's the status?", 'status')}>
            Check status
          </button>
        )}
        {accepts.has('cancel') && order && (
          <button type="button" onClick={() => (order.id ? setCancelling(!isCancelling) : act('Cancel', 'cancel'))}>
            {isCancelling ? 'Keep the order' : order.id ? 'Cancel order' : 'Give up'}
          </button>
        )}
        {accepts.has('cancel') && isCancelling && (
          <button type="button" className="danger" onClick={() => act('Cancel the order', 'cancel')}>
            Yes, cancel it
          </button>
        )}
      </div>
      {accepts.has('init') && accepts.has('confirm') && (
        <details>
          <summary>Change details, or get the price again</summary>
          {form}
        </details>
      )}
      {offers.length > 0 && order && (
        <details>
          <summary>Pick another offer</summary>
          {list}
        </details>
      )}
    </fieldset>
  )
}
