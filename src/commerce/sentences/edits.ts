import { numberOf, type Offer, type Phrases, POLITE, phrases, type Sentence, wordsOf } from '../../seam.ts'
import { describesOne } from './things.ts'

/** `take` has no verb of its own, as in "two dosas". `swap` adds as many as the `remove` beside it took out. */
export type Verb = 'take' | 'add' | 'remove' | 'set' | 'only' | 'swap'

/** One change to a cart. `terms` are the words that no table explains, so they must name an item. */
export type Edit = { verb: Verb; terms: string[]; quantity?: number }

const VERBS: [Verb, Phrases][] = [
  ['add', phrases('add, also, throw in, include, put in, plus')],
  [
    'remove',
    phrases(`remove, drop, delete, cancel, take off, take out, take away, skip, forget, leave out, without, get rid of,
      no more, dont want, do not want, dont need, do not need`),
  ],
  ['set', phrases('make, change, update, increase, reduce, decrease, replace, swap, switch, should be')],
  ['only', phrases('only, just')],
]
/** Words that say what to do with the item that they stand beside. */
const MARKS: [Verb, Phrases][] = [
  ['add', phrases('more, another, too, as well')],
  ['remove', phrases('less, fewer, off, out')],
  ['set', phrases('of them, of those, of these, in total, in all')],
]
const CORRECTING = phrases('actually, sorry, i said, i meant, i mean, instead, no, oops, wait, i want, i need, give me')
const FILLER = [
  ...POLITE,
  ...CORRECTING.filter((phrase) => phrase.length === 1),
  ...phrases(`can you, could you, can i, could i, i, id, ill, we, said, meant, mean, want, need, would, like, have, take, get,
    give, me, us, lets, yes, ok, okay, oh, but, then, the, some, of, x, it, that, them, those, from, quantity, anymore,
    to my order, to the order, to my cart, to the cart, to it, to that, from my order, from the order, from my cart,
    from the cart, in my cart`),
].sort((a, b) => b.length - a.length)
const INSTEAD_OF = phrases('instead of, in place of, rather than')
const COUNTS: Record<string, number> = { eleven: 11, twelve: 12, dozen: 12, couple: 2, fifteen: 15, twenty: 20 }

const countOf = (word = '') =>
  numberOf(word.replace(/^x(?=\d)|(?<=\d)x$/, '')) ?? (Object.hasOwn(COUNTS, word) ? COUNTS[word] : undefined)

function lookUp(table: [Verb, Phrases][], sentence: Sentence, index: number) {
  const [verb, list = []] = table.find(([, list]) => sentence.at(list, index)) ?? []
  return verb && { verb, end: sentence.at(list, index) ?? index }
}

/** Splits a sentence into changes. It knows the offers only to keep a name such as "Mac and Cheese" whole. */
export function editsIn(sentence: Sentence, offers: Offer[]): Edit[] {
  const { words } = sentence
  const names = offers.map(
    ({ name }) => ` ${wordsOf(name).join(' ')} ${wordsOf(name.replaceAll('&', ' and ')).join(' ')} `,
  )
  const isInName = (index: number) =>
    index > 0 && names.some((name) => name.includes(` ${words[index - 1]} ${words[index]} `))
  const edits: Edit[] = []
  let edit: Edit = { verb: words[0] === 'and' ? 'add' : 'take', terms: [] }
  let hasArticle = false
  // "Order a lassi too" adds one, although "order a lassi" starts afresh.
  const filler = sentence.has(phrases('also, too, as well, another, more')) ? [...FILLER, ['order'], ['buy']] : FILLER
  function begin(verb: Verb) {
    if (hasArticle && edit.terms.length > 0 && edit.verb !== 'take') edit.quantity ??= 1
    if (edit.terms.length > 0 || edit.quantity !== undefined) edits.push(edit)
    edit = { verb, terms: [] }
    hasArticle = false
  }

  for (let index = 0, end = 1; index < words.length; index = end, end = index + 1) {
    const word = words[index] ?? ''
    const gap = sentence.gapBefore(index)
    if (edit.terms.length > 0 && /[,;&+]/.test(gap) && !isInName(index)) begin(edit.verb)
    const [verb, mark, count] = [lookUp(VERBS, sentence, index), lookUp(MARKS, sentence, index), countOf(word)]
    const hasItem = edit.terms.length > 0
    const isLastNumber = countOf(words[index + 1]) !== undefined && sentence.skip(FILLER, index + 2) === words.length
    if (hasItem && isInName(index)) edit.terms.push(...(word === 'and' ? [] : [word]))
    else if (word === 'not' && !hasItem && countOf(words[end]) !== undefined && countOf(words[end + 1]) !== undefined) {
      // "Not two, three dosas"
      edit.verb = 'set'
      end++
    } else if (sentence.at(INSTEAD_OF, index) || (word === 'not' && isLastNumber)) {
      // In "three instead of two", the second number says nothing new.
      end = sentence.at(INSTEAD_OF, index) ?? end
      const isNumber = countOf(words[end]) !== undefined && sentence.skip(FILLER, end + 1) === words.length
      edit.verb = isNumber ? 'set' : 'swap'
      if (isNumber) end++
      else begin('remove')
    } else if (verb) {
      if (hasItem && verb.verb === 'add' && sentence.skip(FILLER, verb.end) === words.length) edit.verb = 'add'
      else if (hasItem) begin(verb.verb)
      else if (verb.verb !== 'only' || edit.verb === 'take') edit.verb = verb.verb
      end = verb.end
    } else if (mark) {
      edit.verb = mark.verb
      end = mark.end
    } else if (
      word === 'no' &&
      edit.verb === 'take' &&
      sentence.gapBefore(end) === ' ' &&
      !sentence.at(FILLER, end) &&
      countOf(words[end]) === undefined
    ) {
      begin('remove')
    } else if (sentence.at(filler, index)) end = sentence.at(filler, index) ?? end
    else if (word === 'a' || word === 'an') hasArticle = true
    else if (edit.verb === 'set' && ['to', 'with', 'for'].includes(word)) {
      if (isLastNumber) edit.quantity = countOf(words[end++])
      else if (hasItem) {
        edit.verb = 'remove'
        begin('swap')
      }
    } else if (word === 'and' || (word === 'with' && hasItem)) begin(edit.verb)
    else if (
      count !== undefined &&
      !describesOne(sentence, index) &&
      edit.quantity === undefined &&
      (!hasItem || edit.verb === 'set' || word.includes('x'))
    )
      edit.quantity = count
    else edit.terms.push(word)
  }
  begin('take')
  const [only, ...others] = edits
  // "Actually, three" corrects the quantity, and "three" alone picks the third offer.
  if (only?.verb === 'take' && others.length === 0 && only.terms.length === 0 && sentence.has(CORRECTING))
    only.verb = 'set'
  return edits
}
