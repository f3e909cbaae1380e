import { type Phrases, POLITE, phrases, type Sentence } from '../../seam.ts'
import { combined, SHOPS } from './vocabulary.ts'

/** "Buy" points to a shop and "eat" to a kitchen. "Order" goes with both, and "want" with anything at all. */
export type Verb = 'buy' | 'eat' | 'order' | 'want'

/** What is asked for begins at word `from`. */
export type Request = { verb: Verb; from: number }

const DESIRES = phrases(`want, wanna, need, wanted, looking for, looking to, searching for, in need of, in the mood for,
  id like, would like, wed like, id love, would love, could use, needing, wanting, i like a, i like an, down for, ready to, hoping to, im trying to, am trying to, planning to, able to, i like to have, i like to get, gotta, have to, do you have, do you guys have, do you sell, do you serve`)
export const AN_ORDER = combined(
  phrases('place, put, put in, make, create, submit, start, send, send in, set up'),
  phrases(
    'order, an order, the order, my order, a new order, another order, an online order, an amazon order, my amazon order',
  ),
)
const PLACING = combined(AN_ORDER, phrases('for, of'))
/** The shop may be named before the thing: "order from Ikea a lamp", "search Amazon for a lamp". */
const AT_SHOP_FIRST = [
  ...combined(phrases('order from, order on, buy from, buy on, purchase from'), SHOPS),
  ...combined(phrases('search, search on, check, look on, ask, shop, shop on, shop at'), SHOPS, phrases('for')),
  ...combined(AN_ORDER, phrases('with, on, at, from, to, through, in to'), SHOPS, phrases('for, of')),
  ...combined(phrases('have, tell, ask, get'), SHOPS, phrases('send, ship, deliver, to send, to ship, to deliver')),
]
const ACTIONS: [Verb, Phrases][] = [
  [
    'buy',
    [
      ...AT_SHOP_FIRST,
      ...combined(phrases('make a purchase, make an online purchase, do some shopping'), phrases('of, for')),
      ...phrases(`buy, purchase, shop for, shop, acquire, aquire me, purchse, puchase, procure, stock up on, re order, buying,
        purchasing, shopping for, restock, reorder, repurchase, replenish`),
    ],
  ],
  ['eat', phrases('eat, im craving, i am craving, i feel like eating, i feel like having')],
  [
    'order',
    [
      ...phrases(
        'order, ordering, i like to order, deliver, put an order in for, get me an order of, get an order of, an order placed for, an order put in for',
      ),
      ...PLACING,
    ],
  ],
  [
    'want',
    phrases(`get, find, show, bring me, bring us, bring, have, take, grab, try, ill do, like, search for, search, look for, give me, gimme,
      make me, send me, go with, go for, send, ship me, ship, snag, find and, pick up, pick me up, obtain, fetch me`),
  ],
]
const WONDERING = phrases(
  'will i, would i, do i, have i, have you, should i, should we, do we, am i, do you want, do you like, can i eat the, can i bring',
)
const SUBJECTS = phrases('i, im, we, you')
const MODALS = phrases(
  'can, could, may, would, will, ill, id, wed, well, let me, lets, where can, going to, gonna, should, must, is it possible, do you think, how about, why dont you, interested in, it would be great if, it would be nice if',
)
const GLUE = [
  ...POLITE,
  ...combined(phrases('on, to, use, using, from'), SHOPS),
  ...combined(phrases('use my, using my'), SHOPS, phrases('account')),
  ...phrases(`hi, hello, hey, howdy, there, good morning, good afternoon, good evening, morning, yes, yeah, yep, yup, ok,
    okay, sure, fine, good, great, perfect, alright, all right, cool, oh, um, and, then, so, but, just, also, actually,
    really, today, think, guess, am, are, was, wondering if, all, guys, to, help with, help me with, assistance with, make sure, possibly, quickly, urgently, desperately, mind, time to, go, online, for you, be, kind as, kind enough, appreciate it if, google, me, help, go ahead, wish, hungry, rondo, ai, assistant, yo, asking, alexa, siri, olly`),
]

/**
 * Reads the opening of a request, such as "hi, could you please get". Every word up to the verb must be known, which
 * keeps out "don't buy", "how do I order" and "remind me to get".
 */
export function requestAt(sentence: Sentence, start: number, end = sentence.length): Request | undefined {
  if (sentence.at(WONDERING, start)) return undefined
  let request: Request | undefined
  let [hasSubject, hasModal] = [false, false]
  for (let index: number | undefined = start; index !== undefined && index < end; ) {
    const here: number = index
    const desire = sentence.at(DESIRES, here)
    const [verb, list] = ACTIONS.find(([, list]) => sentence.at(list, here)) ?? []
    const [modal, subject] = [sentence.at(MODALS, here), sentence.at(SUBJECTS, here)]
    const action = list && sentence.at(list, here)
    if (desire !== undefined) request = { verb: 'want', from: desire }
    else if (verb && action !== undefined) {
      // "I buy milk" and "I have a laptop" only tell.
      if (hasSubject && !hasModal) return undefined
      request = { verb, from: action }
      if (verb !== 'want') return request
    }
    hasModal ||= (desire ?? modal) !== undefined
    hasSubject ||= subject !== undefined
    index = desire ?? action ?? modal ?? subject ?? sentence.at(GLUE, here)
  }
  return request
}
