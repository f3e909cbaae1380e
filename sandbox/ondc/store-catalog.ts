import type { JsonObject } from '../../src/base/json.ts'
import type { Item, Seller } from '../sellers.ts'
import { CONTACT, rupees, stockOf } from '../shop.ts'

export const SHOP = {
  id: 'shop',
  gps: '12.971600,77.594600',
  address: {
    locality: 'Ashok Nagar',
    street: 'Sandbox Street',
    city: 'Bengaluru',
    area_code: '560001',
    state: 'Karnataka',
  },
}
export const RANGE_KM = 60
const PICTURE = 'https://sandbox.invalid/picture.png'
const MENU = '1'
const FIRST_BARCODE = 8_900_000_000_000
const LICENCE = '10000000000000'

export const group = (code: string, values: Record<string, string>) => ({
  code,
  list: Object.entries(values).map(([code, value]) => ({ code, value })),
})

/** ONDC's counts say only whether there is any. */
export const stockCounts = (item: Item) => ({
  available: { count: stockOf(item) > 0 ? '99' : '0' },
  maximum: { count: String(stockOf(item) || 1) },
})

const described = (name: string) => ({ name, symbol: PICTURE, short_desc: name, long_desc: name, images: [PICTURE] })

/** The whole store, whatever was asked for, as real stores send it. */
export function catalogOf(seller: Seller, now: string): JsonObject {
  const isFood = seller.domain === 'food'
  const category = isFood ? 'F&B' : 'Gift Voucher'
  const time = { label: 'enable', timestamp: now }
  const fulfillment = { id: 'courier', type: 'Delivery' }
  const items = seller.items.map((item, index) => ({
    id: item.id,
    time,
    descriptor: { ...described(item.name), ...(!isFood && { code: `1:${FIRST_BARCODE + index}` }) },
    quantity: { unitized: { measure: { unit: 'unit', value: '1' } }, ...stockCounts(item) },
    price: { ...rupees(item.price), maximum_value: rupees(Math.ceil(item.price * 1.1)).value },
    category_id: category,
    fulfillment_id: fulfillment.id,
    location_id: SHOP.id,
    '@ondc/org/returnable': false,
    '@ondc/org/cancellable': true,
    '@ondc/org/return_window': 'PT1H',
    '@ondc/org/seller_pickup_return': false,
    '@ondc/org/time_to_ship': 'PT15M',
    '@ondc/org/available_on_cod': true,
    '@ondc/org/contact_details_consumer_care': `Support,${CONTACT.email},${CONTACT.phone}`,
    category_ids: [`${MENU}:${index + 1}`],
    ...(isFood && { related: false, recommended: false }),
    tags: isFood
      ? [group('veg_nonveg', { [item.id === 'biryani' ? 'non_veg' : 'veg']: 'yes' })]
      : [group('origin', { country: 'IND' })],
  }))
  const hours = { day_from: '1', day_to: '7', time_from: '0000', time_to: '2359' }
  const opening = { ...time, days: '1,2,3,4,5,6,7', schedule: { holidays: [] }, range: { start: '0000', end: '2359' } }
  const menu = {
    id: MENU,
    parent_category_id: '',
    descriptor: { name: 'Menu', short_desc: 'Menu', long_desc: 'Menu', images: [PICTURE] },
    tags: [group('type', { type: 'custom_menu' }), group('timing', hours), group('display', { rank: '1' })],
  }
  const provider = {
    id: seller.id,
    time,
    ttl: 'P1D',
    descriptor: described(seller.name),
    ...(isFood && { '@ondc/org/fssai_license_no': LICENCE }),
    categories: [menu],
    fulfillments: [{ ...fulfillment, contact: CONTACT }],
    locations: [{ ...SHOP, time: opening, circle: { gps: SHOP.gps, radius: { unit: 'km', value: String(RANGE_KM) } } }],
    items,
    tags: [
      group('timing', { type: 'All', location: SHOP.id, ...hours }),
      group('serviceability', { location: SHOP.id, category, type: '10', val: String(RANGE_KM), unit: 'km' }),
    ],
  }
  return {
    'bpp/descriptor': { ...described(seller.name), tags: [group('bpp_terms', { np_type: 'ISN' })] },
    'bpp/fulfillments': [fulfillment],
    'bpp/providers': [provider],
  }
}
