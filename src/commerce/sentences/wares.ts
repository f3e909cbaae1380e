import { withPlurals } from './vocabulary.ts'

const BY_AISLE = {
  kitchen: `spatula, whisk, ladle, tongs, grater, peeler, opener, strainer, colander, skillet, wok, pot, tray, cup, glass, jar,
    container, thermos, flask, mixer, grinder, juicer, fryer, maker, machine, oven, stove, grill, dishwasher, refrigerator,
    freezer, cutlery, silverware, cookware, straw, cutter, board, apron, lighter, matches, charcoal, plastic wrap, cling film`,
  pantry: `pepper, cinnamon, turmeric, ginger, garlic, yeast, starch, ghee, margarine, creamer, sweetener, oatmeal, granola, lentil,
    almond, cashew, peanut, raisin, popcorn, pretzel, jelly, pickle, salsa, dressing, seasoning, broth, tuna, bacon, ham, sausage,
    turkey, meat, tortilla, bun, orange, lemon, lime, mango, grape, avocado, carrot, lettuce, spinach, broccoli, celery,
    cucumber, corn, berries, strawberries, blueberries, melon, watermelon, wine, formula, treat, kibble`,
  home: `mat, carpet, table, stool, bench, bed, dresser, cabinet, bookcase, bookshelf, cushion, duvet, comforter, quilt, bedding,
    frame, vase, clock, lantern, hanger, hook, basket, hamper, bin, bucket, trash can, garbage can, iron, dryer, washer,
    humidifier, purifier, freshener, cleaner, polish, duster, plunger, liner, disinfectant, repellent, thermostat, doorbell,
    detector, furniture, poster, plant, planter, soil, mulch, fertilizer, mower, shovel, rake, paint, wrench, pliers, saw, nail,
    screw, rope, lock, padlock, cord, plug, pump, wiper`,
  care: `cleanser, serum, balm, chapstick, mascara, eyeliner, foundation, concealer, cologne, aftershave, shaver, trimmer, clipper,
    blade, tweezers, hairspray, hairbrush, dye, swab, tampon, pad, band aid, bandaid, thermometer, ointment, ibuprofen,
    paracetamol, supplement, pill, drop, mask, lenses, solution, pacifier, stroller, crib, toiletries`,
  clothing: `tshirt, blouse, suit, tie, blazer, vest, sweatshirt, cardigan, raincoat, leggings, pajamas, pyjamas, robe, bra, boxers,
    swimsuit, bikini, saree, sari, kurta, cap, beanie, mitten, heels, flip flop, lace, handbag, luggage, ring, jewelry, costume`,
  electronics: `headset, earpiece, microphone, webcam, projector, soundbar, stereo, remote, modem, adapter, dongle, hub, disk, ssd,
    sd card, memory card, graphics card, power bank, smartwatch, tracker, drone, tripod, scanner, toner, calculator, pc, stylus`,
  leisure: `game, novel, textbook, cookbook, magazine, journal, planner, diary, binder, folder, eraser, highlighter, scissors, ruler,
    staple, stamp, sticker, label, yarn, fabric, guitar, ukulele, piano, drum, bat, football, basketball, skateboard, scooter,
    treadmill, dumbbell, kayak, hammock, cooler, balloon, bouquet, rose, gift, present, figure, teddy bear, aquarium, cage`,
}

/** Things that shops sell, beyond the `PRODUCTS` whose name is enough to start a search. */
export const WARES = withPlurals(Object.values(BY_AISLE).join())

/** People ask for these by the maker's name alone. */
export const BRANDS =
  withPlurals(`lysol, clorox, windex, tide, febreze, swiffer, dettol, harpic, surf excel, ziploc, tupperware,
  kleenex, charmin, bounty, pampers, huggies, colgate, crest, listerine, gillette, nivea, vaseline, tylenol, advil, q tip,
  dorito, cheeto, pringle, oreo, cheerio, nutella, gatorade, maggi, amul, duracell, energizer, sharpie, lego, barbie, nerf,
  nike, adidas, puma, reebok, converse, croc, levi, samsung, sony, dell, lenovo, bose, nintendo, ps4, ps5, roku, chromecast,
  chromebook, echo dot, fire stick, fitbit, gopro, ipod, dyson, roomba, keurig`)
