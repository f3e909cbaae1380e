import { phrases, type Sentence } from './sentence.ts'

const COURTESY = 'please, pls, kindly, thanks, thank you, now, right now, right away, asap, for me, for us'
const ASSENT = `yes, yeah, yep, yup, ok, okay, sure, fine, good, great, perfect, alright, all right, cool, go ahead, do it,
  proceed, looks good, sounds good, that looks good, thats fine, all good`
const OPENERS = `and, then, so, just, actually, hi, hello, hey, lets, i want to, i wanna, id like to, i would like to,
  i need to, i wish to`

export const POLITE = phrases(COURTESY)
export const AGREEING = phrases(ASSENT)
/** What may come before an order that is given outright. */
export const PREAMBLE = phrases(COURTESY, ASSENT, OPENERS)

const LEAD_IN = [
  ...phrases(
    'can you, could you, would you, will you, can i, could i, may i, where can i, help me, i am hungry, im hungry',
  ),
  ...PREAMBLE,
]
const NEGATION =
  phrases(`not, no, never, dont, doesnt, didnt, cant, cannot, wont, wouldnt, shouldnt, neither, nor, stop,
  except, anything but, other than, rather than, instead of, avoid`)
const CONDITION = phrases(`if, unless, when, whenever, once, after, before, until, till, provided, assuming, as long as,
  only, but, maybe, perhaps, might, later, tomorrow, wait, hold, kidding, in case`)
const INQUIRY =
  phrases(`what, whats, which, how, hows, why, who, when, where, wheres, is, are, was, were, does, did, has,
  do you, do i, should, shall, will it, will i, tell me`)
const WISH =
  phrases(`i want, i need, id like, i would like, we want, we need, need, want, get, find, show, bring, give me,
  search, look for, looking for, im looking for, i am looking for, book, order, buy, call, hail, arrange, send, start, run`)

/** Where the sentence proper begins, after "hi, could you please". */
export const afterLeadIn = (sentence: Sentence): number => sentence.skip(LEAD_IN)

/** Whether a negation comes before word `index`. */
export const isNegated = (sentence: Sentence, index = sentence.length): boolean =>
  (sentence.find(NEGATION)?.from ?? index) < index

export const isConditional = (sentence: Sentence): boolean => sentence.has(CONDITION)

/** Asks for information, as opposed to asking politely for something to be done. */
export function isInquiry(sentence: Sentence): boolean {
  const start = afterLeadIn(sentence)
  // Without its apostrophe, "we're" is "were".
  return sentence.at(INQUIRY, start) !== undefined && !/^we['’]re$/i.test(sentence.slice(start, start + 1))
}

export const isRequest = (sentence: Sentence): boolean => sentence.at(WISH, afterLeadIn(sentence)) !== undefined

/** Whether the sentence may be just the detail that was asked for, such as "MG Road". */
export const isBare = (sentence: Sentence): boolean =>
  afterLeadIn(sentence) < sentence.length &&
  !sentence.text.includes('?') &&
  !isInquiry(sentence) &&
  !isNegated(sentence, afterLeadIn(sentence) + 2)

/** A bare answer without the courtesies around it. */
export function withoutCourtesies(sentence: Sentence): string {
  const from = sentence.skip(phrases('its, it is, the'), afterLeadIn(sentence))
  return sentence.slice(from, sentence.skipBack(POLITE, { from, to: sentence.length }))
}
