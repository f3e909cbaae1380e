import { phrases, type Sentence } from '../../seam.ts'

// Any words can be a name or an address. These tables hold the everyday words that mark a sentence as neither.

const GRAMMAR = `the, an, and, or, but, though, however, of, to, in, on, at, by, for, from, with, about, up, down, off, out, over, as, than, into,
  all, any, some, more, most, much, many, other, another, next, last, new, one, two, three, four, five, ten, first, second`
const SPEAKERS = `i, im, ive, id, ill, me, my, mine, we, us, our, you, your, youre, yours, yourself, he, she, his, her, him, they,
  them, their, it, its, this, that, thats, these, those, there, theres, is, are, am, was, were, be, been, does, did, have, has, had,
  can, could, would, should, not, dont, cant, what, whats, who, why, how, hows, when, where, which, please, lets, something,
  anything, nothing, everything`
const VERBS = `add, ask, book, bring, buy, call, cancel, change, check, choose, clean, clear, close, come, confirm, convert, create,
  define, delete, describe, dim, do, drive, eat, email, end, erase, explain, find, flip, forget, get, give, go, going, hang, help,
  hold, increase, decrease, keep, know, leave, let, like, list, listen, look, love, lower, make, makes, meet, move, mute, need, open, order,
  pause, pay, pick, play, post, put, quit, raise, read, remind, remove, repeat, reply, reset, resume, roll, run, save, say,
  schedule, search, see, send, set, show, shut, sing, skip, sleep, slow, speak, spell, start, stop, suggest, switch, take, talk, tell,
  text, think, toss, translate, try, turn, tweet, update, use, wait, wake, want, watch, whisper, work, works, write, sounds`
const CHATTER = `hi, hello, hey, hiya, heya, howdy, hola, aloha, bonjour, namaste, greetings, yo, sup, wassup, bye, goodbye, farewell,
  adios, ciao, cheers, later, thanks, thank, thx, appreciate, appreciated, welcome, sorry, pardon, excuse, oh, oops, ah, um, uh, hm, hmm,
  huh, wow, lol, haha, yes, yeah, yep, yup, no, nope, nah, ok, okay, sure, maybe, perhaps, unsure, good, great, nice, fine, cool, bad,
  awesome, perfect, excellent, wonderful, amazing, interesting, lovely, beautiful, right, wrong, true, false, correct, really, very,
  so, too, just, well, again, never, always, here, now, today, tomorrow, tonight, yesterday, morning, afternoon, evening, night, day,
  week, weekend, late, busy, tired, bored, hungry, happy, ready, done, whatever, alexa, siri`
const TOPICS = `time, date, weather, rain, news, music, song, songs, radio, joke, jokes, game, movie, alarm, alarms, timer, reminder,
  calendar, meeting, event, events, volume, light, lights, traffic, recipe, food, money, price, cost, total, card, account, balance,
  status, details, moment, minute, minutes, lot, name, number, phone, address, question, problem, idea, playlist, podcast`

const COMMON = phrases(GRAMMAR, SPEAKERS, VERBS, CHATTER, TOPICS)
const PERSONAL = phrases(SPEAKERS)
const ERRAND = phrases('pm, oclock, for, with, from, bedroom, tickets')
const JOINING = phrases('in, at, to, on, and')
const BEFORE_NUMBER = phrases('no, number, flat, house, plot, apartment')
/** Words of a place's name that are seldom in a person's. */
const LANDMARKS =
  phrases(`san, santa, los, las, el, palo, saint, fort, port, mount, north, south, east, west, city, town, county, center,
  centre, park, airport, station, hotel, beach, bay, lake, creek, valley, hill, hills, heights, view, springs, falls, island, around, near`)
const TALK = phrases(VERBS, CHATTER, TOPICS)
const PLACES =
  phrases(`road, rd, street, st, lane, avenue, ave, marg, nagar, layout, colony, sector, block, cross, main, flat, floor,
  apartment, apartments, apt, house, villa, tower, towers, building, residency, society, plot, phase, drive, boulevard, square`)

export const hasCommonWord = (sentence: Sentence): boolean => sentence.has(COMMON)

/** Whether it has words such as "you" and "is", which make a clause of it. */
export const isClause = (sentence: Sentence): boolean => sentence.has(PERSONAL)

/** Whether words that came with no label may be an address or a place. */
export function isPlaceLike(sentence: Sentence): boolean {
  if (sentence.length === 0 || isClause(sentence)) return false
  if (hasAddressMarks(sentence)) return true
  return (
    !sentence.has(TALK) && (sentence.has(PLACES) || (!hasCommonWord(sentence) && /[\p{Lu},\d]/u.test(sentence.text)))
  )
}

/** Whether they have two of the marks of an address, and none of a date, a time or a request. */
function hasAddressMarks(sentence: Sentence): boolean {
  const { text, words } = sentence
  const parts = text.split(/,(?!\d{3}\b)/).length
  const marks = [/\d/.test(text), sentence.has(PLACES), parts > 1, parts > 2, /^\d\S* \p{Lu}/u.test(text)].filter(
    Boolean,
  ).length
  const opensAsTalk = sentence.at(COMMON, 0) !== undefined || words[0] === 'a'
  const isTalk =
    isClause(sentence) || sentence.has(ERRAND) || (words.includes('the') && marks < 3) || /\d:\d\d|[$%]/.test(text)
  return !isTalk && marks >= (opensAsTalk ? 3 : 2)
}

/** "2 Bedrooms in Domlur" has the marks too, but an address is a list of names, or opens with a house on a street. */
export function isSurelyAddress(sentence: Sentence): boolean {
  const opensWithNumber = /^\d/.test(sentence.words[sentence.skip(BEFORE_NUMBER)] ?? '')
  const [namesPlace, isPlain] = [sentence.has(PLACES), !hasCommonWord(sentence)]
  const isList = sentence.text.includes(',') && [opensWithNumber, namesPlace, isPlain].filter(Boolean).length >= 2
  const endsAsStreet = sentence.at(PLACES, sentence.length - 1) !== undefined || !/(^|\s)\p{Ll}/u.test(sentence.text)
  return (
    hasAddressMarks(sentence) && !sentence.has(JOINING) && (isList || (opensWithNumber && namesPlace && endsAsStreet))
  )
}

/** Whether words look like a person's name and nothing else. */
export const isSurelyName = (name: Sentence): boolean =>
  name.length <= 3 &&
  name.words[0] !== 'a' &&
  ![COMMON, PLACES, LANDMARKS].some((list) => name.has(list)) &&
  !/(^|[\s-])\p{Ll}|^\p{Lu}{1,3}$/u.test(name.text)
