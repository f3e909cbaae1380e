import { type Offer, priceText } from './goods.ts'

export function Offers({ offers, onPick }: { offers: Offer[]; onPick(offer: Offer): void }) {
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
