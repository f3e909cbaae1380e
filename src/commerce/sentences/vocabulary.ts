import { type OngoingTransaction, type Phrases, phrases } from '../../seam.ts'

export const withPlurals = (list: string): Phrases =>
  phrases(list).flatMap((phrase) => ['', 's', 'es'].map((end) => phrase.with(-1, `${phrase.at(-1)}${end}`)))

/** Every phrase that takes one part from each list, in order. */
export const combined = (...lists: Phrases[]): Phrases =>
  lists.reduce((starts, list) => starts.flatMap((start) => list.map((end) => [...start, ...end])))

export const VEHICLES = withPlurals(
  'cab, taxi, taxicab, ride, auto, rickshaw, autorickshaw, tuk tuk, uber, lyft, rideshare',
)
export const MEALS = withPlurals('food, meal, breakfast, lunch, dinner, snack, takeaway, takeout, take out, take away')
/** Names with an "and" that joins no two things. */
const PAIRED_DISHES = `macaroni and cheese, mac and cheese, fish and chips, rice and beans, bangers and mash, surf and turf,
  biscuits and gravy, chicken and waffles, spaghetti and meatballs`
export const COMPOUNDS = phrases(
  PAIRED_DISHES,
  `sweet and sour, hot and sour, salt and pepper, salt and vinegar, ham and cheese, cookies and cream, half and half,
  peanut butter and jelly, fruit and nut, black and white, head and shoulders, black and decker, johnson and johnson`,
)
const CAFE_DRINKS =
  'latte, cappuccino, americano, mocha, macchiato, cortado, flat white, frappe, frappuccino, au lait, affogato'
export const COFFEES = withPlurals(CAFE_DRINKS)
export const DISHES =
  withPlurals(`pizza, margherita, burger, biryani, dosa, idli, vada, thali, curry, noodle, pasta, sushi,
  sandwich, salad, soup, taco, burrito, kebab, shawarma, momo, samosa, paratha, naan, roti, fries, fried rice, chicken,
  paneer, tikka, butter masala, dal, pav, chaat, ramen, cake, ice cream, dessert, cheeseburger, hamburger, hot dog, wings,
  nugget, nacho, quesadilla, falafel, dumpling, spring roll, lasagna, spaghetti, steak, pad thai, chow mein, manchurian,
  garlic bread, pulao, korma, uttapam, upma, poha, chapati, bhaji, bhature, pakora, gulab jamun, omelette, pancake, waffle,
  croissant, muffin, bagel, donut, doughnut, brownie, pierogi, gyro, enchilada, tamale, fajita, calzone, kathi roll, pho,
  parotta, kulcha, puri, poori, appam, pongal, khichdi, rajma, chole, kachori, dhokla, bonda, cutlet, frankie, kofta,
  rasgulla, jalebi, laddu, ladoo, halwa, kulfi, kheer, pastry, pastries, cupcake, crepe, meatball, wonton, empanada,
  gnocchi, risotto, ravioli, paella, pupusa, arepa, churro, gyoza, dim sum, tempura, sashimi, teriyaki, satay, laksa, udon,
  souvlaki, panini, vindaloo, rogan josh, haleem, nihari, keema, bhel, thepla, puttu, idiyappam, sambar, rasam, payasam,
  ${CAFE_DRINKS}, ${PAIRED_DISHES}`)
/** Drinks count as food after "order", and as retail after "buy". */
export const DRINKS =
  withPlurals(`coffee, chai, juice, lassi, milkshake, tea, espresso, expresso, cold brew, matcha, rooibos,
  earl grey, chamomile,
  oolong, steamer, hot chocolate, cocoa, smoothie, shake, lemonade, soda, beer, cola, coke, pepsi, drink, beverage`)
/** An unknown thing with one of these in its name may well be a dish. */
export const COOKING =
  withPlurals(`grilled, fried, roast, roasted, steamed, baked, stuffed, sauteed, braised, smoked, crispy,
  spicy, hot, tandoori, masala, gravy, schezwan, bbq, veg, veggie, vegan, mutton, lamb, pork, beef, prawn, shrimp, fish, crab,
  gobi, aloo, mushroom, tofu, platter, skewer, stew, fritter, starter, appetizer, chinese, thai, mexican, italian, korean`)
export const RESTAURANTS = withPlurals(
  'domino, pizza hut, mcdonald, kfc, subway, burger king, starbucks, papa john, taco bell, restaurant, cafe, kitchen',
)
export const SHOPS =
  phrases(`amazon, flipkart, walmart, target, costco, ebay, etsy, ikea, best buy, home depot, walgreens,
  bigbasket, blinkit, myntra, croma, zepto, instacart, kroger, cvs, lowes, wayfair, whole foods, amazoncom, walmartcom`)
/** What a shop's goods come in. */
export const PACKS = combined(
  withPlurals(
    'pack, packet, package, case, pair, tube, roll, bag, box, bottle, jar, carton, tin, refill, can, gallon, pound, loaf, bar, ream, bundle',
  ),
  phrases('of'),
)
/** These make a name a product's wherever they stand in it, as in "Kindle Paperwhite". */
export const NAMED_PRODUCTS =
  withPlurals(`iphone, ipad, macbook, airpod, galaxy, pixel, kindle, smartphone, phone, laptop, tablet,
  headphone, earphone, earbud, charger, cable, camera, tv, television, speaker, keyboard, mouse, monitor, watch, shoe,
  sneaker, shirt, jeans, jacket, bag, backpack, book, groceries, milk, rice, atta, soap, shampoo, toy`)
export const PRODUCTS = [
  ...NAMED_PRODUCTS,
  ...withPlurals(`battery, batteries, bulb, lamp, kettle, pan, printer, pen, pencil, notebook, sock, belt, dress, trousers,
    hat, umbrella, pillow, blanket, towel, tissue, napkin, toilet paper, diaper, detergent, bleach, softener, conditioner,
    toothpaste, toothbrush, deodorant, razor, lotion, vitamin, flower, bread, egg, butter, cheese, flour, sugar, salt,
    olive oil, cooking oil, cereal, biscuit, cookie, yogurt, apple, banana, onion, tomato, potato, vegetable, fruit,
    chips, candy, chocolate, gum, nut, water, sauce, ketchup, jam, honey, oats, bean, spice, wipe, sponge,
    foil, filter, litter, ink, paper, tape, glue, candle, mug, plate, sheet, boot, sweater, coat, glove, blender, toaster, microwave, vacuum, heater, fan, mattress, chair, desk, rug, curtain,
    computer, router, controller, drive, cartridge, case, wallet, purse, suitcase, helmet, hammer, drill, hose, broom, mop, brush,
    comb, mirror, pants, underwear, hoodie, scarf, perfume, sunscreen, powder, bottle, box, kit, dog food, cat food, pet food, baby food, gift card,
    chicken stock, beef stock, vegetable stock`),
  ...withPlurals(`spray, wash, mouthwash, floss, gel, cream, moisturizer, makeup, lipstick, sanitizer, bandage,
    medicine, aspirin, supplies, cracker, oil, vinegar, mustard, mayo, mayonnaise, syrup, seed, lightbulb, flashlight, tool,
    screwdriver, ladder, tire, tyre, bike, bicycle, tent, ball, racket, puzzle, doll, console, xbox, playstation, dvd,
    stapler, envelope, marker, crayon, fork, spoon, knife, knives, bowl, cooker, fridge, sofa, couch, shelf, shelves,
    clothes, shorts, skirt, sandal, slipper, sunglasses, necklace, earring, bracelet, leash, collar`),
]
/** What people ask for with the same verbs, but no shop or kitchen delivers. */
export const NOT_SOLD = withPlurals(`ticket, flight, reservation, insurance, stock, share, check,
  cheque, checkbook, credit card, debit card, bank card, visa card, time, vacation, money, cash, patience, energy, sleep, space, rental, transaction, gas, petrol, diesel, fuel`)
/** Words that make a sentence a task for another kind of assistant, whatever things or places it names. */
export const OTHER_BUSINESS =
  withPlurals(`remind, reminder, list, calendar, schedule, alarm, translate, say, spell, recipe,
  ingredient, calorie, nutrition, nutritional, cook, suggestion, suggest, recommend, recommendation, review, idea,
  reservation, email, tweet, text, play, song, playlist, podcast, radio, news, weather, fact, joke, definition, description`)

/** What a caller may call an order, by domain. */
export const NOUNS: Record<string, Phrases> = {
  mobility: [...VEHICLES, ...phrases('trip')],
  food: [...MEALS, ...DISHES, ...DRINKS],
  // "My phone" is more often a number than a purchase, and "book" a verb.
  retail: [
    ...phrases('purchase, parcel, package'),
    ...NAMED_PRODUCTS.filter(([word]) => word !== 'phone' && word !== 'book'),
  ],
}

/** The first transaction that accepts the operation now, or else the first that knows it and can explain its refusal. */
export const transactionTaking = (operation: string, open: OngoingTransaction[]): OngoingTransaction | undefined =>
  open.find(({ accepts }) => accepts.includes(operation)) ??
  open.find(({ operations }) => operations.includes(operation))
