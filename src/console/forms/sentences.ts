import { formatPath, type Issue } from '../../base/issue.ts'
import { type Json, own, toText } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'

// Turns the messages of `graph/validation`, from this page or from the server, into what to do about them.

export const REQUIRED = 'Fill this in.'
const MAX_OPTIONS = 6
const ALTERNATIVES = /^does not match (any subschemas|exactly one subschema \(0 )/
const MISSING = /^(?:does not have required property|has ".*" but does not have) "(.*)"\.$/s

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
}

const FORMATS: Record<string, [name: string, example: string]> = {
  date: ['a date', '2030-01-31'],
  time: ['a time with its offset', '09:00:00Z'],
  'date-time': ['a date and time with its offset', '2030-01-31T09:00:00Z'],
  duration: ['a duration', 'P2DT6H'],
  email: ['an email address', 'name@example.com'],
  uri: ['a full address', 'https://example.com'],
  url: ['a full address', 'https://example.com'],
}

export const exampleOf = (format = ''): string | undefined => own(FORMATS, format)?.[1]

/** A name for each option. If plain names would not tell them apart, all are written as JSON. */
export function namesOf(options: Json[]): string[] {
  const plain = options.map((option) => (typeof option === 'boolean' ? (option ? 'Yes' : 'No') : toText(option)))
  const areClear = new Set(plain).size === plain.length && plain.every((name) => name !== '' && name === name.trim())
  return areClear ? plain : options.map((option) => stringifyJson(option))
}

export function chooseOneOf(options: Json[]): string {
  const names = namesOf(options)
  if (names.length === 1) return `Choose ${names[0]}.`
  return `Choose one of ${names.slice(0, MAX_OPTIONS).join(', ')}${names.length > MAX_OPTIONS ? ', …' : '.'}`
}

function chooseFrom(list: string): string {
  try {
    return chooseOneOf(parseJson<Json[]>(list.slice(0, -1)))
  } catch {
    // The validator cuts a long message.
    return 'Choose one of the allowed values.'
  }
}

function inFormat(format: string): string {
  const known = own(FORMATS, format)
  return known ? `Enter ${known[0]}, such as ${known[1]}.` : `Enter a valid ${format}.`
}

const count = (number: string, noun: string) => `${number} ${noun}${number === '1' ? '' : 's'}`
const typeNames = (list: string) => list.split('", "').map((type) => own(TYPES, type) ?? type)

const RULES: [RegExp, (part: string) => string][] = [
  [/^type "\w+" is invalid\. Expected "(.*)"\.$/, (types) => `Enter ${typeNames(types).join(' or ')}.`],
  [/^\S+ is less than or equal to (\S+)\.$/, (bound) => `Enter more than ${bound}.`],
  // The validator says the same of a number that equals an exclusive minimum.
  [/^(\S+) is less than \1\.$/, (bound) => `Enter more than ${bound}.`],
  [/^\S+ is less than (\S+)\.$/, (bound) => `Enter at least ${bound}.`],
  [/^\S+ is greater than or equal to (\S+)\.$/, (bound) => `Enter less than ${bound}.`],
  [/^\S+ is greater than (\S+)\.$/, (bound) => `Enter at most ${bound}.`],
  [/^\S+ is not a multiple of (\S+)\.$/, (step) => `Enter a multiple of ${step}.`],
  [/^String is too short \(\d+ < (\d+)/, (least) => `Enter at least ${count(least, 'character')}.`],
  [/^String is too long \(\d+ > (\d+)/, (most) => `Enter at most ${count(most, 'character')}.`],
  [/^String does not match format "(.*)"/, inFormat],
  [/^String does not match pattern/, () => 'This is not written in the expected way.'],
  [/^Array has too few items \(\d+ < (\d+)/, (least) => `Give at least ${count(least, 'item')}.`],
  [/^Array has too many items \(\d+ > (\d+)/, (most) => `Give at most ${count(most, 'item')}.`],
  [/^Array does not contain/, () => 'Add an item of the required kind.'],
  [/^Array must contain at least (\d+)/, (least) => `Give at least ${count(least, 'item')} of the required kind.`],
  [/^Array may contain at most (\d+)/, (most) => `Give at most ${count(most, 'item')} of the limited kind.`],
  [/^repeats item (\d+)/, (index) => `This repeats item ${Number(index) + 1}. Change or remove it.`],
  [/^does not have at least (\d+) properties/, (least) => `Fill in at least ${count(least, 'field')}.`],
  [/^has more than (\d+) properties/, (most) => `Fill in at most ${count(most, 'field')}.`],
  [MISSING, (name) => `Fill in ${name}.`],
  [/^Property name "(.*)" does not match/s, (name) => `The name "${name}" is not allowed.`],
  [/^is not allowed here/, () => 'Remove this. It is not allowed here.'],
  [/^matched "not" schema/, () => 'This value is not allowed.'],
  [ALTERNATIVES, () => 'This fits none of the allowed alternatives.'],
  [/^does not match exactly one subschema/, () => 'This fits several alternatives. Give only one.'],
  [/^does not match every subschema/, () => 'This does not meet every requirement.'],
  [/^does not match any of (.*)/s, chooseFrom],
  [/^does not match (.*?)\.?$/s, (value) => `Enter ${value}.`],
]

function sentenceOf(message: string): string {
  for (const [pattern, say] of RULES) {
    const match = pattern.exec(message)
    if (match) return say(match[1] ?? '')
  }
  return message.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.?…])$/, '.')
}

/** The issues in plain words. One about a missing member is moved to that member. */
export function inPlainWords(issues: Issue[]): Issue[] {
  const withAlternatives = new Set(issues.flatMap(({ path, message }) => (ALTERNATIVES.test(message) ? [path] : [])))
  const plain = issues.flatMap(({ path, message }) => {
    if (withAlternatives.has(path)) return []
    const missing = MISSING.exec(message)?.[1]
    if (missing === undefined) return { path, message: sentenceOf(message) }
    return { path: `${path}${formatPath(['_', missing]).slice(1)}`.replace(/^\./, ''), message: REQUIRED }
  })
  // After saying that no alternative fits, the validator says why each does not. Meeting one is enough.
  const either = [...withAlternatives].map((path) => {
    const [heading = '', ...reasons] = issues.flatMap((issue) => (issue.path === path ? sentenceOf(issue.message) : []))
    return { path, message: reasons.length > 0 ? [...new Set(reasons)].join(' Or: ') : heading }
  })
  return [...either, ...plain]
}
