import {
  afterLeadIn,
  isBare,
  isRequest,
  type JsonObject,
  POLITE,
  phrases,
  Sentence,
  trimPunctuation,
} from '../../seam.ts'
import { hasCommonWord, isClause, isPlaceLike, isSurelyAddress, isSurelyName } from './small-talk.ts'

const LABELS = {
  name: phrases('name, names, full name, under the name, in the name of'),
  phone: phrases(
    'phone number, mobile number, contact number, phone, mobile, cell, number, call me on, call me at, reach me at, reach me on',
  ),
  email: phrases('email address, email, e mail'),
  address: phrases('delivery address, address, deliver to, deliver it to, deliver at, ship to, ship it to, i live at'),
  vagueAddress: phrases('send it to, bring it to'),
  destination: phrases('destination, drop off, dropoff, drop location'),
}
export const ANY_LABEL = Object.values(LABELS)
  .flat()
  .sort((a, b) => b.length - a.length)
const I_AM = phrases('i am, im')
const SELF = [...I_AM, ...phrases('this is, its for, its, it is, book for, book it for, put it under, under, for')]
const LINKS = phrases('is, to, as, should be, on the order, on my order, on the booking, for the order, the')
export const CHANGE = phrases('change, update, correct, new, set, switch')
/** Words that may stand around details, and say nothing else. */
const GLUE = [
  ...POLITE,
  ...CHANGE,
  ...phrases(`and, my, the, with, at, on, here, heres, is, are, instead, confirm, then, use, details, contact, sorry, no, its,
    you can, order, booking`),
]
const NO_NAME = phrases(
  'the, of, to, on, for, in, use, call, order, status, details, sorry, with, hold, wait, moment, thanks',
)
const MAX_NAME_WORDS = 5

// Stands where a phone number or an e-mail address was cut out, and ends the detail before it.
const CUT = '\0'

function cutOut(text: string): { rest: string; found: JsonObject } {
  const found: JsonObject = {}
  const rest = text
    .replace(/[^\s,;:<>()]+/g, (piece) => {
      const email = trimPunctuation(piece)
      if (email.indexOf('@') < 1 || email.lastIndexOf('.') < email.indexOf('@')) return piece
      found.email ??= email
      return CUT
    })
    .replace(/[+(]?\d[\d ()-]*/g, (whole) => {
      // Ten digits together are a whole number, and a house number may follow.
      const run = /^.*?\d{10}(?= )/.exec(whole)?.[0] ?? whole
      const digits = run.replace(/\D/g, '')
      if (found.phone || digits.length < 8 || digits.length > 15) return whole
      found.phone = run.startsWith('+') ? `+${digits}` : digits
      return CUT + whole.slice(run.length)
    })
  return { rest, found }
}

function nameIn(text: string): string | undefined {
  const said = new Sentence(text.split(/[,;\n]/)[0] ?? '')
  const name = said.slice(0, said.skipBack(GLUE, { from: 0, to: said.find(phrases('and'))?.from ?? said.length }))
  const words = new Sentence(name)
  const isName = name && !/\d/.test(name) && words.length <= MAX_NAME_WORDS && !words.has(NO_NAME) && !isClause(words)
  return isName && isBare(said) && !isRequest(said) ? name : undefined
}

const isCapitalised = (name: string) => name.split(/\s+/).every((word) => !/^\p{Ll}/u.test(word))

/** `isSure` is false for a name or an address that has no label, and might as well be small talk. */
export type Details = { found: JsonObject; isSure: boolean }

/** The details in a text. None if it has other words too, unless it gives both a name and a phone number. */
export function detailsOf(text: string, missing: string[] = []): Details {
  const { rest, found } = cutOut(text)
  const isLabelled = new Sentence(rest).has(LABELS.name)
  let [isSure, hasOtherWords] = [true, false]

  function takeLoose(loose: string, isIntroduced: boolean, isSelf: boolean) {
    const name = isLabelled || found.name ? undefined : nameIn(loose)
    const words = new Sentence(name ?? '')
    // "I'm Asha" gives a name, and "I'm late" does not.
    const isExpected =
      found.phone !== undefined || missing.includes('name') || (isIntroduced && isCapitalised(name ?? ''))
    const isFullName = words.length > 1 && words.length < 4 && isCapitalised(words.text)
    const isAddress =
      (/\d/.test(loose) || !name || !isFullName) && isPlaceLike(new Sentence(loose)) && /[\d,]/.test(name ?? loose)
    let other = loose
    if (name && isExpected && !isAddress && (!hasCommonWord(words) || isFullName)) {
      found.name = name
      // No rule can tell "Meera" from "Fremont", or "I'm Asha" from "I'm Italian", so only a full name is sure.
      const isAnswer = isSelf || (words.length === new Sentence(text).length && missing.includes('name'))
      isSure = found.phone !== undefined || (isAnswer && isFullName && isSurelyName(words))
      other = trimPunctuation(loose.slice(loose.indexOf(name) + name.length))
    }
    const left = new Sentence(other)
    if (left.skip(GLUE) === left.length) return
    const place = left.slice(left.skip(phrases('and, at')))
    const isWanted =
      found.phone !== undefined || (missing.includes('address') && (/\d/.test(place) || !missing.includes('name')))
    if (isWanted && !found.address && isPlaceLike(new Sentence(place))) {
      found.address = place
      isSure &&= found.phone !== undefined || isSurelyAddress(new Sentence(place))
    } else hasOtherWords = true
  }

  for (const piece of rest.split(CUT)) {
    const part = new Sentence(piece)
    // "Number" is a label only before a phone number, and otherwise part of an address.
    const isStray = (from: number, to: number) =>
      part.at(LABELS.phone, from) === to && part.skip(LINKS, to) < part.length
    const marks = part.all(ANY_LABEL).filter(({ from, to }) => !isStray(from, to))
    const upTo = (from: number, to = part.length) => part.slice(from, part.skipBack(GLUE, { from, to }))
    const start = part.skip(phrases('and, no, sorry'), afterLeadIn(part))
    const introduced = part.at(SELF, start)
    takeLoose(upTo(introduced ?? start, marks[0]?.from), introduced !== undefined, part.at(I_AM, start) !== undefined)
    for (const [index, { from, to }] of marks.entries()) {
      const is = (label: keyof typeof LABELS) => part.at(LABELS[label], from) === to
      const value = upTo(part.skip(LINKS, to), marks[index + 1]?.from)
      // "Name three rivers" and "address the crowd" are commands.
      const isLinked =
        !['name', 'address'].includes(part.words[from] ?? '') ||
        /[:=-]/.test(part.gapBefore(to)) ||
        (part.at(LINKS, to) !== undefined && part.words[to] !== 'the') ||
        found.phone !== undefined ||
        (is('name') ? isCapitalised(value) : /\d/.test(value))
      const isPlace = /\d/.test(value) || (value !== '' && !isClause(new Sentence(value)) && !is('vagueAddress'))
      const name = is('name') ? nameIn(value) : undefined
      if (name && isLinked) {
        found.name ??= name
        // "The name is" may as well name a meeting or a song.
        const words = new Sentence(name)
        const isOwn = found.phone !== undefined || part.words[from - 1] === 'my'
        isSure &&= isOwn ? !hasCommonWord(words) : isSurelyName(words)
      } else if (is('destination') && value) found.destination ??= value
      else if ((is('address') || is('vagueAddress')) && isPlace && isLinked) found.address ??= value
      else if (value) hasOtherWords = true
    }
  }
  const isVouchedFor =
    found.phone !== undefined && (found.name !== undefined || /\bmy (phone|mobile|cell|contact|number)/i.test(text))
  return { found: hasOtherWords && !isVouchedFor ? {} : found, isSure }
}
