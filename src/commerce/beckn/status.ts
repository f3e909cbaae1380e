import type { Action, Order } from './model.ts'

// What sellers' codes mean, on any network.

/** A code in one spelling, however it was cased or hyphenated: `Order-delivered` is ORDER_DELIVERED. */
export const codeOf = (text: string | undefined): string => (text ?? '').toUpperCase().replace(/[\s-]+/g, '_')

const CANCELLED = /^((RIDE|ORDER|TRIP)_)?(CANCELL?ED|EXPIRED)$/
const COMPLETE = /^((RIDE|ORDER|TRIP)_)?(COMPLETED?|DELIVERED|ENDED)$/
const CANCELLING = /^((RIDE|ORDER|TRIP)_)?CANCEL(L?ATION)?_(INITIATED|REQUESTED|PENDING|REJECTED)$/
/** Statuses of an order that tell the buyer no more than `Order.status` does. */
const PLAIN = /^(|ACTIVE|CREATED|ACCEPTED|IN_PROGRESS|COMPLETED?|CANCELL?ED)$/
const UNPLACED = /^(DRAFT|INITIALI[SZ]ED|QUOTED)$/

const isOver = (code: string) => CANCELLED.test(code) || COMPLETE.test(code)

/** `stated` is the order's own status, and `states` has each fulfillment's, as the seller spells them. */
export type Standing = { stated: string | undefined; states: (string | undefined)[] }

/** Whether this only shows what cancelling would cost. */
export const isPreview = ({ stated, states }: Standing): boolean =>
  [stated, ...states].some((code) => codeOf(code) === 'SOFT_CANCEL')

/** Whether the seller says that the order has not been placed, though it may have an id. */
export const isUnplaced = ({ stated }: Standing): boolean => UNPLACED.test(codeOf(stated))

/** How the order has ended, or undefined if it goes on. */
export function endingOf(standing: Standing, action: Action, hasError: boolean): Order['status'] | undefined {
  const [stated, states] = [codeOf(standing.stated), standing.states.map(codeOf)]
  if (isPreview(standing)) return undefined
  if (CANCELLED.test(stated)) return 'CANCELLED'
  if (COMPLETE.test(stated)) return 'COMPLETE'
  if (CANCELLING.test(stated)) return undefined
  if (states.length > 0 && states.every(isOver)) {
    if (states.some((code) => COMPLETE.test(code))) return 'COMPLETE'
    // A seller who still calls the order active may be finding another driver.
    return stated === '' || action === 'cancel' ? 'CANCELLED' : undefined
  }
  // An on_cancel that says nothing to the contrary is a cancellation.
  const isContrary = hasError || stated !== '' || states.some((code) => CANCELLING.test(code))
  return action === 'cancel' && !isContrary ? 'CANCELLED' : undefined
}

/** The state of the first fulfillment that has not ended, unless the order's own status says more. */
export function progressOf({ stated, states }: Standing): string | null {
  const code = codeOf(stated)
  if (CANCELLING.test(code) || code.endsWith('EXPIRED')) return stated ?? null
  const known = states.filter((state) => state !== undefined)
  const ofFulfillment =
    known.find((state) => !isOver(codeOf(state))) ?? known.find((state) => COMPLETE.test(codeOf(state))) ?? known[0]
  return ofFulfillment ?? (PLAIN.test(code) ? null : (stated ?? null))
}
