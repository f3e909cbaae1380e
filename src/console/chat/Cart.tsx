import { type Line, type Offer, priceText } from './goods.ts'

interface Props {
  lines: Line[]
  offers: Offer[]
  isChanged: boolean
  /** Undefined undoes the changes. */
  onChange(lines: Line[] | undefined): void
  onSave(words: string): void
}

const MAX_QUANTITY = 1000

/** The lines of an order that is not placed yet. Changes stay in the browser until they are sent together. */
export function Cart({ lines, offers, isChanged, onChange, onSave }: Props) {
  const offerOf = (line: Line | undefined) => offers.find(({ id }) => id === line?.offer_id)
  const nameOf = (line: Line) => offerOf(line)?.name ?? 'Item'
  const store = offerOf(lines[0])?.provider
  const others = offers.filter(({ id, provider }) => provider === store && !lines.some((line) => line.offer_id === id))

  function stepper(line: Line, by: number, label: string) {
    const quantity = line.quantity + by
    const isAllowed = quantity >= 1 && quantity <= MAX_QUANTITY
    return (
      <button
        type="button"
        className="icon"
        data-repeats
        aria-label={`${label} ${nameOf(line)}`}
        aria-disabled={!isAllowed}
        onClick={() => isAllowed && onChange(lines.map((other) => (other === line ? { ...line, quantity } : other)))}
      >
        {by > 0 ? '+' : '−'}
      </button>
    )
  }

  return (
    <div className="stack">
      <ul className="cart" aria-label="Cart">
        {lines.map((line) => {
          const price = offerOf(line)?.price
          return (
            <li key={line.offer_id}>
              <span className="cart-name">
                <strong>{nameOf(line)}</strong> {price && <span className="muted">{priceText(price)} each</span>}
              </span>
              {stepper(line, -1, 'One less')}
              <output aria-label={`Quantity of ${nameOf(line)}`}>{line.quantity}</output>
              {stepper(line, 1, 'One more')}
              <button
                type="button"
                className="icon"
                aria-label={`Remove ${nameOf(line)}`}
                disabled={lines.length === 1}
                onClick={() => onChange(lines.filter((other) => other !== line))}
              >
                ✕
              </button>
            </li>
          )
        })}
      </ul>
      {others.length > 0 && (
        <details>
          <summary>Add an item</summary>
          <div className="form-actions">
            {others.map(({ id, name, price }) => (
              <button key={id} type="button" onClick={() => onChange([...lines, { offer_id: id, quantity: 1 }])}>
                Add {name}, {priceText(price)}
              </button>
            ))}
          </div>
        </details>
      )}
      {/* Always there, so that a change moves nothing under the pointer. */}
      <div className="form-actions">
        <button
          type="button"
          className={isChanged ? 'primary' : undefined}
          disabled={!isChanged}
          onClick={() => onSave(lines.map((line) => `${line.quantity} × ${nameOf(line)}`).join(', '))}
        >
          Update the cart
        </button>
        <button type="button" disabled={!isChanged} onClick={() => onChange(undefined)}>
          Undo changes
        </button>
      </div>
    </div>
  )
}
