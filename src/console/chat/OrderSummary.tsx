import { isObject } from '../../base/json.ts'
import { inWords, type Order, priceText } from './goods.ts'

const flatten = (value: unknown): string =>
  typeof value === 'object' && value !== null
    ? Object.values(value).map(flatten).filter(Boolean).join(', ')
    : String(value ?? '')

const termsOf = (payment: unknown) =>
  isObject(payment) ? [payment.type, payment.status].flatMap((word) => (word ? inWords(String(word)) : [])) : payment

function detailOf(name: string, value: unknown): string[] {
  if (name === 'payments') return ['Payment', flatten([value].flat().map(termsOf))]
  return [name === 'otp' ? 'Code' : inWords(name), flatten(value)]
}

const placeText = (place?: { name?: string | null; gps?: string | null } | null) => place?.name ?? place?.gps ?? ''

/** With `hasCart`, the items are shown elsewhere. It `isOutdated` while changes to them have not been sent. */
export function OrderSummary({ order, hasCart, isOutdated }: { order: Order; hasCart: boolean; isOutdated: boolean }) {
  const items = order.items.map(({ name, quantity }) => `${quantity > 1 ? `${quantity} × ` : ''}${name ?? 'Item'}`)
  const rows = [
    ['Order', order.id ?? ''],
    ['Progress', order.id && order.progress ? inWords(order.progress) : ''],
    ['Store', (hasCart && order.provider) || ''],
    ['From', placeText(order.route?.origin)],
    ['To', placeText(order.route?.destination)],
    ['Deliver to', order.delivery?.address ?? ''],
    ['Area', placeText(order.delivery?.location)],
    ...Object.entries(order.details).map(([name, value]) => detailOf(name, value)),
    ...order.breakup.map(({ title, price }) => [title, priceText(price)]),
  ].filter(([, text]) => text)
  return (
    <>
      {!hasCart && (
        <p className="order-title">
          <strong>{items.join(', ')}</strong>
          {order.provider && ` from ${order.provider}`}
        </p>
      )}
      <dl className="order-rows">
        {rows.map(([name, text]) => (
          <div key={`${name} ${text}`}>
            <dt>{name}</dt>
            <dd>{text}</dd>
          </div>
        ))}
        <div className="order-total">
          <dt>{isOutdated ? 'Total before your changes' : 'Total'}</dt>
          <dd>{order.price ? priceText(order.price) : 'Not quoted'}</dd>
        </div>
      </dl>
    </>
  )
}
