import { Failure, isObject, type Json, type JsonObject } from '../../../seam.ts'
import { statusTarget } from '../asked.ts'
import { contextIds, coreDialect, errorOf } from '../core/dialect.ts'
import { messageFor } from '../core/requests.ts'
import type { Content, Dialect } from '../dialect.ts'
import { at, defined } from '../lenient.ts'
import type { Action, Envelope, Query } from '../model.ts'
import type { BecknSettings, OndcSettings } from '../settings.ts'
import { readTold } from '../told.ts'
import type { OwnRequest } from './domain.ts'
import type { RetailRef } from './ref.ts'
import { readRetailCatalog } from './retail-catalog.ts'
import { readRetailOrder } from './retail-order.ts'
import { askedOfStore, retailMessage } from './retail-requests.ts'
import { readRideCatalog, toldOfRide } from './ride-callbacks.ts'
import { rideMessage } from './ride-requests.ts'

/** How long sellers have to answer. */
export const ONDC_TTL_S = 30

/** ONDC: rides in TRV10 2.0.1, which is shaped like core 1.1, and goods and food in retail 1.2.5, which is not. */
export function ondcDialect(settings: BecknSettings, ondc: OndcSettings, clock = () => Date.now()): Dialect {
  const core = coreDialect(settings)
  const { country, city, domains } = settings

  function messageOf({ domain, transaction, request }: Envelope, now: string): JsonObject {
    switch (request.action) {
      case 'status': {
        const { own_id }: RetailRef = request.order.ref
        // The buyer app names an order of goods, so it can ask for one whose confirm was never answered.
        const id = request.order.id ?? (domain === 'mobility' ? undefined : own_id)
        return id ? { order_id: id } : statusTarget(request.order, transaction)
      }
      case 'update':
        throw new Failure(
          'invalid_input',
          'an order on ONDC cannot be changed once it is placed. Cancel it and order again',
        )
      case 'track':
      case 'rating':
      case 'support':
        return messageFor(domain, request, transaction)
      default: {
        const own = request as OwnRequest
        return domain === 'mobility' ? rideMessage(own, ondc) : retailMessage(own, { domain, ondc, country, now })
      }
    }
  }

  function contentOf(action: Action, body: Json, seller: string, hasError: boolean, query?: Query): Content {
    const domain = at(body, 'context', 'domain')
    const isRetail = domain === domains.retail || domain === domains.food || at(body, 'context', 'core_version')
    const isRide = domain === domains.mobility || !isRetail
    if (action === 'search') {
      const catalog = at(body, 'message', 'catalog')
      if (!isObject(catalog)) return { offers: [], problems: hasError ? [] : ['it has no message.catalog'] }
      return (isRide ? readRideCatalog : readRetailCatalog)(catalog, seller, query)
    }
    const order = at(body, 'message', 'order')
    if (!isObject(order)) return readTold(action, undefined, seller, hasError)
    if (isRide) return readTold(action, toldOfRide(action, order), seller, hasError)
    return readRetailOrder(action, order, seller, hasError, new Date(clock()).toISOString())
  }

  return {
    ...core,

    write(envelope, seller, nowMs) {
      const { domain, transaction, message, request } = envelope
      const now = new Date(nowMs).toISOString()
      const context = defined({
        domain: domains[domain],
        action: request.action,
        ...(domain === 'mobility'
          ? { version: '2.0.1', location: { country: { code: country }, city: { code: city } } }
          : { core_version: '1.2.5', country, city }),
        ...contextIds(settings, seller, transaction, message),
        timestamp: now,
        ttl: `PT${ONDC_TTL_S}S`,
      })
      return { path: `/${request.action}`, body: { context, message: messageOf(envelope, now) } }
    },

    asked: askedOfStore,

    writeAnswer: (refusal) =>
      refusal
        ? {
            ...core.writeAnswer(refusal),
            error: { type: 'DOMAIN-ERROR', code: refusal.code, message: refusal.message },
          }
        : core.writeAnswer(),

    readContent(action, body, seller, recalled) {
      // Tracking, ratings and support are as in core 1.1.
      if (action === 'track' || action === 'rating' || action === 'support')
        return core.readContent(action, body, seller)
      const error = errorOf(body)
      return { ...contentOf(action, body, seller, error !== undefined, recalled?.query), ...(error && { error }) }
    },
  }
}
