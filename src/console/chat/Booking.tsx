import { useMutation, useQuery } from '@tanstack/react-query'
import { useRef } from 'react'
import { Link } from 'wouter'
import { canonical, isObject, type JsonObject } from '../../base/json.ts'
import type { Conversation, Run } from '../../client/index.ts'
import { runPath } from '../addresses.ts'
import { api } from '../api.ts'
import { useHeld } from '../forms/held.ts'
import { RequestCard } from '../forms/RequestCard.tsx'
import { SchemaForm } from '../forms/SchemaForm.tsx'
import { useSaved } from '../saved.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { type BookingState, bookingOf } from './booking-state.ts'
import { Cart } from './Cart.tsx'
import type { Said } from './deliver.ts'
import { inWords, type Line, priceText } from './goods.ts'
import { chatKey } from './history.ts'
import { Offers } from './Offers.tsx'
import { type Act, OrderActions } from './OrderActions.tsx'
import { OrderSummary } from './OrderSummary.tsx'

interface Props {
  conversation: string
  transaction: Conversation['transactions'][number]
  /** The text of the latest message about it. */
  lastAnswer: string
  isBusy: boolean
  say(said: Said): void
}

const REFRESH_MS = 3_000
const CHANGED = 'This order had changed, so nothing was sent. It is now shown as it stands.'

function detailsSchema(domain: string): JsonObject {
  const text = (title: string) => ({ type: 'string', title })
  const properties = {
    name: text('Name'),
    phone: text('Phone'),
    ...(domain !== 'mobility' && { address: text('Address') }),
  }
  return { type: 'object', required: Object.keys(properties), properties }
}

function headingOf({ state, ended_at, workflow }: Run, { order, offers, accepts }: BookingState): string {
  if (order?.id) return `Order ${order.status === 'ACTIVE' ? 'placed' : order.status.toLowerCase()}`
  if (state.stage === 'unsure' || state.stage === 'abandoned') return 'The seller has not said if it is placed'
  if (ended_at) return 'Ended'
  if (order) return accepts.has('select') ? 'Not ordered yet' : 'Your order'
  return offers.length > 0 ? 'Pick an offer' : inWords(workflow)
}

/** A question that closes keeps its place, or the next would slide under the pointer. */
function Questions({ run }: { run: Run }) {
  const open = run.waiting.filter(({ kind }) => kind === 'human')
  return useHeld(open, ({ id }) => id).held.map((request) => (
    <RequestCard
      key={request.id}
      runId={run.id}
      request={request}
      isClosed={!open.some(({ id }) => id === request.id)}
    />
  ))
}

/** A transaction as it stands now, with a control for each intent that its run is waiting for. */
export function Booking({ conversation, transaction: { id, domain, run_id: runId }, lastAnswer, isBusy, say }: Props) {
  const [edited, setEdited] = useSaved<{ from: string; lines: Line[] }>(`chat/${conversation}/cart/${id}`)
  const card = useRef<HTMLElement>(null)
  const query = useQuery({
    queryKey: [...chatKey(conversation), 'booking', runId],
    queryFn: () => api.runs.get(runId, { wait: 1 }),
    refetchInterval: ({ state }) => (state.data?.ended_at ? false : REFRESH_MS),
  })
  // The order may have changed elsewhere since it was last read.
  const check = useMutation({
    async mutationFn(terms: string) {
      // The control that has the focus is about to be disabled.
      card.current?.focus({ preventScroll: true })
      const { data } = await query.refetch({ throwOnError: true })
      if (!data || bookingOf(data).terms !== terms) throw new Error(CHANGED)
    },
  })
  const run = query.data
  if (!run) return query.error ? <ErrorBox error={query.error} /> : <Loading />

  const booking = bookingOf(run)
  const { accepts, order, offers, cart, customer, terms } = booking
  async function send(text: string, operation: string, parameters: JsonObject = {}) {
    await check.mutateAsync(terms)
    say({ to: 'booking', text, step: { domain, transaction: id, operation, parameters } })
  }
  // The card shows the error.
  const act: Act = (...step) => void send(...step).catch(() => undefined)
  const lines = edited?.from === canonical(cart) ? edited.lines : cart
  const isCartChanged = canonical(lines) !== canonical(cart)
  // A seller that declines a confirm may leave the order at a price that it no longer takes.
  const isDeclined =
    lastAnswer.startsWith('confirm_failed') &&
    !(order?.price && lastAnswer.includes(`is now ${priceText(order.price)}`))
  const isQuoted = accepts.has('confirm') && !(isDeclined && accepts.has('init'))

  const list = <Offers offers={offers} onPick={({ id, name }) => act(`Pick ${name}`, 'select', { offer_id: id })} />
  const form = (
    <SchemaForm
      key={canonical(customer ?? null)}
      schema={detailsSchema(domain)}
      initial={customer}
      draftName={`chat/${conversation}/details/${id}`}
      label="Your details"
      submitLabel="Get the final price"
      onSubmit={(details) => isObject(details) && send(Object.values(details).join(', '), 'init', details)}
    />
  )

  return (
    <section className="booking card" aria-label="Booking" tabIndex={-1} ref={card}>
      <fieldset className="stack" disabled={isBusy || check.isPending}>
        <header className="row">
          <h2>{headingOf(run, booking)}</h2>
          {booking.isSandbox && <span className="badge sandbox-mark">Sandbox: nothing real is booked</span>}
          <Link href={runPath(runId)}>View run</Link>
        </header>
        {query.error && <p className="chat-warning">This order cannot be read now, and may have changed.</p>}
        {cart.length > 0 && (
          <Cart
            lines={lines}
            offers={offers}
            isChanged={isCartChanged}
            onChange={(next) => setEdited(next && { from: canonical(cart), lines: next })}
            onSave={(words) =>
              send(`Make it ${words}`, 'select', { items: lines }).then(
                () => setEdited(undefined),
                () => undefined,
              )
            }
          />
        )}
        {order && <OrderSummary order={order} hasCart={cart.length > 0} isOutdated={isCartChanged} />}
        {offers.length > 0 && !order && list}
        {accepts.has('init') && !isQuoted && form}
        <Questions run={run} />
        <OrderActions
          key={`${isBusy} ${terms}`}
          booking={booking}
          isQuoted={isQuoted}
          isOutdated={isCartChanged}
          act={act}
        />
        {accepts.has('init') && isQuoted && (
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
        <ErrorBox error={check.error} />
      </fieldset>
    </section>
  )
}
