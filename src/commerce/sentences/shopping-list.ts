import { afterLeadIn, isInquiry, isNegated, phrases, type Sentence, type Span } from '../../seam.ts'
import { combined } from './vocabulary.ts'

// Rondo keeps no shopping list. A thing that is said to be on one is searched for, and the list itself gets a question.

const OWNERS = phrases('my, our, the, my whole, my entire, the whole, the entire, my full')
const SHOPPING_LIST = combined(OWNERS, phrases('shopping list, shoping list, grocery list, list for shopping'))
const LIST = [...SHOPPING_LIST, ...combined(OWNERS, phrases('list, wish list, wishlist'))]
const LEADING = phrases('on, from, in, off, thats, that, is, are, its, you see')
/** After "list", these make a thing of it. */
const STATIONERY = phrases('pad, pads, book, notebook, notepad, board, holder, magnet, organizer, planner')
const ALL = phrases('everything, all, all of, the, these, those, items, things, stuff, whatever, what, whats, me')
const ORDERING = phrases('order, ordered, buy, bought, purchase, purchased')
const EDITING = phrases('add, put on, remove, delete, read, tell, show, remind, sort, alphabetical, in order')

/** Where a sentence says "on my list" or the like. */
export function listIn(sentence: Sentence): Span | undefined {
  const list = sentence.all(LIST).find(({ to }) => !sentence.at(STATIONERY, to))
  return list && { from: sentence.skipBack(LEADING, { from: 0, to: list.from }), to: list.to }
}

/** Whether the words from `from` up to the list name no thing, as "all the items" names none. */
export const namesOnlyList = (sentence: Sentence, from: number, list: Span): boolean =>
  sentence.skip(ALL, from) >= list.from

/** "I want my whole shopping list ordered", with the words in any order. */
export const asksForWholeList = (sentence: Sentence): boolean =>
  sentence.has(SHOPPING_LIST) &&
  (sentence.has(ORDERING) ||
    sentence.at(
      phrases('i want everything, i need everything, i want all, i need all, have everything'),
      afterLeadIn(sentence),
    ) !== undefined) &&
  sentence.has(phrases('everything, all, whole, entire')) &&
  !sentence.has(EDITING) &&
  !isNegated(sentence) &&
  !isInquiry(sentence)
