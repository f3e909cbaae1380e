import type { Domain } from '../src/commerce/beckn/model.ts'

/** Prices are whole rupees. A ride costs `price` and then `perKm`. `words` are what else a search may call it. */
export type Item = { id: string; name: string; price: number; perKm?: number; stock?: number; words?: string }
export type Seller = { id: string; name: string; domain: Domain; delivery?: number; items: Item[] }

export const GATEWAY = 'gateway.sandbox'

export const SELLERS: Seller[] = [
  {
    id: 'garden-cabs.sandbox',
    name: 'Garden City Cabs',
    domain: 'mobility',
    items: [
      { id: 'mini', name: 'Mini', price: 60, perKm: 16 },
      { id: 'sedan', name: 'Sedan', price: 90, perKm: 20 },
    ],
  },
  {
    id: 'metro-autos.sandbox',
    name: 'Metro Autos',
    domain: 'mobility',
    items: [{ id: 'auto', name: 'Auto', price: 30, perKm: 14 }],
  },
  {
    id: 'volt-rides.sandbox',
    name: 'Volt Rides',
    domain: 'mobility',
    items: [{ id: 'suv', name: 'Electric SUV', price: 120, perKm: 24 }],
  },
  {
    id: 'gadget-bazaar.sandbox',
    name: 'Gadget Bazaar',
    domain: 'retail',
    delivery: 99,
    items: [
      { id: 'iphone-15', name: 'iPhone 15', price: 69900, words: 'apple phone smartphone mobile' },
      { id: 'headphones', name: 'Wireless Headphones', price: 2499, words: 'earphones' },
      { id: 'laptop', name: 'Laptop 14', price: 54990, words: 'computer notebook' },
      { id: 'playstation-5', name: 'PlayStation 5', price: 49990, stock: 0, words: 'ps5 game console' },
    ],
  },
  {
    id: 'corner-mart.sandbox',
    name: 'Corner Mart',
    domain: 'retail',
    delivery: 49,
    items: [
      { id: 'iphone-15', name: 'iPhone 15', price: 70900, words: 'apple phone smartphone mobile' },
      { id: 'headphones', name: 'Wired Headphones', price: 799, words: 'earphones' },
      { id: 'shoes', name: 'Running Shoes', price: 2999, words: 'sneakers trainers' },
      { id: 'rice', name: 'Basmati Rice 5 kg', price: 640, words: 'groceries' },
    ],
  },
  {
    id: 'dominos.sandbox',
    name: 'Dominos',
    domain: 'food',
    delivery: 35,
    items: [
      { id: 'margherita', name: 'Margherita Pizza', price: 239, words: 'cheese veg' },
      { id: 'farmhouse', name: 'Farmhouse Pizza', price: 399, words: 'veg' },
      { id: 'garlic-bread', name: 'Garlic Bread', price: 129 },
    ],
  },
  {
    id: 'tiffin-house.sandbox',
    name: 'Tiffin House',
    domain: 'food',
    delivery: 25,
    items: [
      { id: 'dosa', name: 'Masala Dosa', price: 90, words: 'veg' },
      { id: 'biryani', name: 'Chicken Biryani', price: 280 },
      { id: 'paneer-pizza', name: 'Paneer Pizza', price: 260, words: 'veg' },
      { id: 'lassi', name: 'Mango Lassi', price: 80, stock: 0 },
    ],
  },
]
