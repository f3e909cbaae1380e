import { type OngoingTransaction, type Phrases, phrases } from '../../seam.ts'

const withPlurals = (list: string): Phrases =>
  phrases(list).flatMap((phrase) => ['', 's', 'es'].map((end) => phrase.with(-1, `${phrase.at(-1)}${end}`)))

export const VEHICLES = withPlurals('cab, taxi, ride, auto, rickshaw, autorickshaw, tuk tuk, uber')
export const MEALS = withPlurals('food, meal, breakfast, lunch, dinner, snack, takeaway, takeout')
export const DISHES =
  withPlurals(`pizza, margherita, burger, biryani, dosa, idli, vada, thali, curry, noodle, pasta, sushi,
  sandwich, salad, soup, taco, burrito, kebab, shawarma, momo, samosa, paratha, naan, roti, fries, fried rice, chicken,
  paneer, tikka, butter masala, dal, pav, chaat, ramen, cake, ice cream, dessert`)
/** Drinks count as food after "order", and as retail after "buy". */
export const DRINKS = withPlurals('coffee, chai, latte, cappuccino, juice, lassi, milkshake')
export const RESTAURANTS = withPlurals(
  'domino, pizza hut, mcdonald, kfc, subway, burger king, restaurant, cafe, kitchen',
)
export const PRODUCTS =
  withPlurals(`iphone, ipad, macbook, airpod, galaxy, pixel, kindle, smartphone, phone, laptop, tablet,
  headphone, earphone, earbud, charger, cable, camera, tv, television, speaker, keyboard, mouse, monitor, watch, shoe,
  sneaker, shirt, jeans, jacket, bag, backpack, book, groceries, milk, rice, atta, soap, shampoo, toy`)

/** What a caller may call an order, by domain. */
export const NOUNS: Record<string, Phrases> = {
  mobility: [...VEHICLES, ...phrases('trip')],
  food: [...MEALS, ...DISHES, ...DRINKS],
  // "My phone" is more often a number than a purchase, and "book" a verb.
  retail: [
    ...phrases('purchase, parcel, package'),
    ...PRODUCTS.filter(([word]) => word !== 'phone' && word !== 'book'),
  ],
}

/** The first transaction that accepts the operation now, or else the first that knows it and can explain its refusal. */
export const transactionTaking = (operation: string, open: OngoingTransaction[]): OngoingTransaction | undefined =>
  open.find(({ accepts }) => accepts.includes(operation)) ??
  open.find(({ operations }) => operations.includes(operation))
