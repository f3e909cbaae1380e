import * as z from 'zod'

// Any workflow may answer an intent, so results are shown as offers or an order only if they have that shape.

const money = z.object({ value: z.string(), currency: z.string() })

export const offersShape = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    provider: z.string().nullish(),
    description: z.string().nullish(),
    price: money,
  }),
)

export const cartShape = z.array(z.object({ offer_id: z.string(), quantity: z.number() }))

const place = z.object({ name: z.string().nullish(), gps: z.string().nullish() })

export const orderShape = z.object({
  id: z.string().nullable(),
  status: z.string(),
  progress: z.string().nullable(),
  provider: z.string().nullable(),
  items: z.array(z.object({ name: z.string().nullable(), quantity: z.number() })),
  route: z.object({ origin: place, destination: place }).nullish(),
  delivery: z.object({ address: z.string().nullish(), location: place.nullish() }).nullish(),
  price: money.nullable(),
  breakup: z.array(z.object({ title: z.string(), price: money })),
  details: z.record(z.string(), z.unknown()),
})

export type Offer = z.infer<typeof offersShape>[number]
export type Line = z.infer<typeof cartShape>[number]
export type Order = z.infer<typeof orderShape>

export const priceText = ({ value, currency }: z.infer<typeof money>) => `${value} ${currency}`

/** `DRIVER_EN_ROUTE` as "Driver en route". */
export const inWords = (name: string) =>
  name
    .replace(/[_-]/g, ' ')
    .toLowerCase()
    .replace(/^./, (letter) => letter.toUpperCase())
