import type { Json } from '../../../seam.ts'
import { askedOrder } from '../asked.ts'
import type { Content, Dialect } from '../dialect.ts'
import { at, defined, excerpt, idOf, textOf } from '../lenient.ts'
import { ACTIONS, type Action, type Query, type SellerError } from '../model.ts'
import type { BecknSettings } from '../settings.ts'
import { readCatalog } from './catalog.ts'
import { readOrder } from './order.ts'
import { messageFor } from './requests.ts'

const INFO: Partial<Record<Action, string>> = { track: 'tracking', rating: 'feedback_form', support: 'support' }

/** The members of a request's `context` that name its parties, its transaction and itself. */
export const contextIds = (
  settings: BecknSettings,
  seller: Parameters<Dialect['write']>[1],
  transaction: string,
  message: string,
) => ({
  bap_id: settings.signer.subscriber,
  bap_uri: settings.bapUri,
  bpp_id: seller?.id,
  bpp_uri: seller?.url,
  transaction_id: transaction,
  message_id: message,
})

/** Beckn core 1.1. */
export function coreDialect(settings: BecknSettings): Dialect {
  return {
    write({ domain, transaction, message, request }, seller, nowMs) {
      const ttlMs = request.action === 'search' ? settings.searchWindowMs : settings.timeoutMs
      const context = defined({
        domain: settings.domains[domain],
        location: { country: { code: settings.country }, city: { code: settings.city } },
        action: request.action,
        version: settings.version,
        ...contextIds(settings, seller, transaction, message),
        timestamp: new Date(nowMs).toISOString(),
        ttl: `PT${Math.ceil(ttlMs / 1000)}S`,
      })
      return { path: `/${request.action}`, body: { context, message: messageFor(domain, request, transaction) } }
    },

    asked: askedOrder,

    readAnswer(body) {
      // ONIX adapters leave out `ack`.
      const status = textOf(
        at(body, 'message', 'ack', 'status') ?? at(body, 'message', 'status') ?? at(body, 'status'),
      )?.toUpperCase()
      if (status === 'ACK') return { status: 'acknowledged' }
      if (status !== 'NACK') return undefined
      return { status: 'refused', error: errorOf(body) ?? { code: 'NACK', message: 'no reason was given' } }
    },

    writeAnswer: (refusal) =>
      defined({
        message: { ack: { status: refusal ? 'NACK' : 'ACK' } },
        error: refusal && { code: refusal.code, message: refusal.message },
      }),

    readHeading(body) {
      const field = (name: string) => at(body, 'context', name)
      return {
        action: ACTIONS.find((action) => field('action') === `on_${action}`),
        transaction: idOf(field('transaction_id')),
        message: idOf(field('message_id')),
        buyer: idOf(field('bap_id')),
        seller: idOf(field('bpp_id')),
        sellerUrl: textOf(field('bpp_uri'), 1000),
      }
    },

    readContent(action, body, seller, recalled) {
      const error = errorOf(body)
      return {
        ...contentOf(action, at(body, 'message'), seller, error !== undefined, recalled?.query),
        ...(error && { error }),
      }
    },
  }
}

function contentOf(
  action: Action,
  message: Json | undefined,
  seller: string,
  hasError: boolean,
  query?: Query,
): Content {
  if (action === 'search') return readCatalog(message, seller, hasError, query)
  const key = INFO[action]
  if (!key) return readOrder(action, at(message, 'order'), seller, hasError)
  const info = excerpt(at(message, key))
  if (info !== undefined) return { info, problems: [] }
  return { problems: hasError || action === 'rating' ? [] : [`it has no message.${key}`] }
}

/** Adapters differ on where an error goes, and some send one with every field null. */
export function errorOf(body: Json | undefined): SellerError | undefined {
  for (const error of [at(body, 'error'), at(body, 'message', 'error')]) {
    const code = textOf(at(error, 'code'))
    const message = textOf(at(error, 'message') ?? error, 500)
    if (code || message) return { code: code ?? 'unknown', message: message ?? 'no reason was given' }
  }
  return undefined
}
