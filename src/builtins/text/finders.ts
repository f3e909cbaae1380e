import { parse as parseDates } from 'chrono-node/en'
import nlp from 'compromise'
import { find as findLinks } from 'linkifyjs'

export type EntityType =
  'person' | 'place' | 'organization' | 'date' | 'money' | 'percentage' | 'email' | 'url' | 'phone'
export type Span = { type: EntityType; start: number; end: number }

const NUMBER = String.raw`\d{1,20}(?:[.,]\d{1,8}){0,6}`
const AMOUNT = String.raw`${NUMBER}(?: (?:thousand|million|billion|trillion|lakh|crore)\b|(?:k|m|bn)\b)?`
const CODE = 'USD|EUR|GBP|INR|JPY|CNY|CAD|AUD|CHF'
const UNIT = `${CODE}|dollars?|euros?|pounds?|rupees?|cents?|yen|yuan`

// compromise runs neighbouring amounts together, so that "$5, €30, 15%" would be one entity.
const PATTERNS: [EntityType, RegExp][] = [
  [
    'money',
    new RegExp(String.raw`(?:\p{Sc}|\b(?:${CODE}|Rs\.?)) ?${AMOUNT}|\b${AMOUNT} ?(?:(?:${UNIT})\b|€(?!\d))`, 'giu'),
  ],
  ['percentage', new RegExp(String.raw`\b${NUMBER} ?(?:%|per ?cent\b)`, 'gi')],
  ['phone', /\+\d{1,3}(?:[ -]?\(?\d{2,5}\)?){2,5}(?<=\d)\b|(?:\(\d{3}\) ?|\b\d{3}[.-])\d{3}[.-]\d{4}\b/g],
]

/** Words that name a time far less often than they do something else. */
const NOT_A_DATE = /^(?:(?:on |in |the )?(?:march|may|sat|sun|wed|mar)|[Nn]ow|(?:for |in )?(?:a|the) second)$/

const links = (text: string): Span[] =>
  findLinks(text).map(({ type, start, end }) => ({ type: type === 'email' ? 'email' : 'url', start, end }))

const patterns = (text: string): Span[] =>
  PATTERNS.flatMap(([type, pattern]) =>
    [...text.matchAll(pattern)].map((match) => ({ type, start: match.index, end: match.index + match[0].length })),
  )

// A fixed reference day: only the words are reported, and which words match must not depend on the clock.
const dates = (text: string): Span[] =>
  parseDates(text, new Date(2024, 0, 1)).flatMap((date) => {
    // A weekday comes with the punctuation around it.
    const unopened = date.text.replace(/^[\s,(]+/, '')
    const words = unopened.replace(/(?<![ap]\.m)[\s.,)]{1,4}$/i, '')
    const start = date.index + date.text.length - unopened.length
    return NOT_A_DATE.test(words) ? [] : [{ type: 'date', start, end: start + words.length }]
  })

type Phrase = { terms: { text: string; post: string; offset: { start: number; length: number } }[] }

function names(text: string): Span[] {
  const document = nlp(text)
  const views = [
    ['organization', document.organizations()],
    ['person', document.people()],
    ['place', document.places()],
  ] as const
  return views.flatMap(([type, view]) => {
    const phrases: Phrase[] = view.json({ offset: true })
    return phrases.flatMap((phrase) => spansOf(type, phrase))
  })
}

/** Splits a phrase at its commas, which compromise reads through, and drops possessives. */
function spansOf(type: EntityType, { terms }: Phrase): Span[] {
  const spans: Span[] = []
  let open: Span | undefined
  for (const { text, post, offset } of terms) {
    if (text === '') continue
    const end = offset.start + text.replace(/['’]s$/, '').length
    if (open) open.end = end
    else {
      open = { type, start: offset.start, end }
      spans.push(open)
    }
    if (/[,;\n]/.test(post)) open = undefined
  }
  return spans
}

/** Surest first: where two finders claim the same characters, the earlier one wins. */
export const finders: ((text: string) => Span[])[] = [links, patterns, dates, names]
