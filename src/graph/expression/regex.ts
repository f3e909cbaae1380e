import { type Matcher, MatcherInput, RE2JS } from 're2js'
import { messageOf } from '../../base/failure.ts'
import { bothForms, type Functions } from './signatures.ts'
import { asInteger, asString, type CelFunction, Fault, type Meter, Optional, type Value } from './values.ts'

const MAX_PATTERN_LENGTH = 1_000
// Wide character ranges cost extra: to compile one without regard to case, RE2 visits each of its characters.
const WIDE_RANGE = /-(\\x\{|[^ -~])/g
const WIDE_RANGE_COST = 250_000

// Each evaluation is charged once for each pattern, cached or not, so its cost does not depend on earlier ones.
const paidFor = new WeakMap<Meter, Map<string, RE2JS>>()
let lastPattern: RE2JS | undefined

function patternOf(meter: Meter, source: string): RE2JS {
  const patterns = paidFor.get(meter) ?? new Map<string, RE2JS>()
  const known = patterns.get(source)
  if (known) return known
  if (source.length > MAX_PATTERN_LENGTH) throw new Fault(`a pattern has at most ${MAX_PATTERN_LENGTH} characters`)
  const wideRanges = /\(\?[msU]*i/.test(source) ? (source.match(WIDE_RANGE)?.length ?? 0) : 0
  meter.charge(500 + source.length * 100 + wideRanges * WIDE_RANGE_COST)
  try {
    if (lastPattern?.pattern() !== source) lastPattern = RE2JS.compile(source)
  } catch (thrown) {
    throw new Fault(messageOf(thrown))
  }
  meter.charge(lastPattern.programSize() * 40)
  paidFor.set(meter, patterns.set(source, lastPattern))
  return lastPattern
}

// RE2, as CEL specifies: its time is linear in the text, where JavaScript's engine can backtrack for ever.
const matches: CelFunction = (meter, text, source) => {
  const pattern = patternOf(meter, asString(source))
  meter.charge(pattern.programSize() * (1 + asString(text).length / 16))
  return pattern.test(asString(text))
}

const SEARCH_COST = 40

/**
 * Text that charges for each character that RE2 reads. One search is linear, but each of many may read to the end of the
 * text, and charging for that in advance would refuse ordinary ones.
 */
class MeteredText extends String {
  readonly #text: string
  readonly #meter: Meter
  readonly #characterCost: number

  constructor(text: string, meter: Meter, characterCost: number) {
    super(text)
    this.#text = text
    this.#meter = meter
    this.#characterCost = characterCost
  }

  override charCodeAt(at: number): number {
    this.#meter.charge(this.#characterCost)
    return this.#text.charCodeAt(at)
  }

  override indexOf(sought: string, from = 0): number {
    const found = this.#text.indexOf(sought, from)
    this.#meter.charge(((found < 0 ? this.#text.length : found) - from) / 16)
    return found
  }
}

/** The matches that do not overlap, from left to right. As in RE2, an empty one right after another does not count. */
function* matchesIn(meter: Meter, text: string, pattern: RE2JS): Generator<Matcher, undefined> {
  const input = MatcherInput.utf16(text)
  input.charSequence = new MeteredText(text, meter, 1 + pattern.programSize() / 8) as unknown as string
  const matcher = pattern.matcher(text).resetMatcherInput(input)
  // A search of a short text first clears a table with a bit for each instruction at each position.
  const cost = SEARCH_COST + pattern.programSize() + Math.min(pattern.programSize() * text.length, 2 ** 18) / 4096
  for (let end = -1; ; end = matcher.end()) {
    meter.charge(cost)
    if (!matcher.find()) return
    if (matcher.end() > end) yield matcher
  }
}

const groupOf = (text: string, match: Matcher, group: number): string | undefined =>
  match.start(group) < 0 ? undefined : text.slice(match.start(group), match.end(group))

/** The text of each match, or of its group if the pattern has one. An empty group counts as no match. */
function extractions(
  meter: Meter,
  value: Value,
  source: Value | undefined,
): IteratorObject<string | undefined, undefined> {
  const [text, pattern] = [asString(value), patternOf(meter, asString(source))]
  const group = pattern.groupCount()
  if (group > 1) throw new Fault('the pattern may capture only one group; write the others as (?:…)')
  return matchesIn(meter, text, pattern).map((match) => groupOf(text, match, group) || (group ? undefined : ''))
}

const extract = (meter: Meter, text: Value, source?: Value): string | undefined =>
  extractions(meter, text, source).next().value
const extractAll: CelFunction = (meter, text, source) =>
  extractions(meter, text, source)
    .filter((found) => found !== undefined)
    .toArray()

/** Splits a replacement into text and the numbers of groups. */
function parseReplacement(replacement: string, groupCount: number): (string | number)[] {
  return replacement.split(/(\\.?)/s).map((part, index) => {
    if (index % 2 === 0) return part
    if (part === '\\\\') return '\\'
    if (/\d/.test(part) && Number(part[1]) <= groupCount) return Number(part[1])
    throw new Fault(`in a replacement, \\ is followed by \\ or by a group's number, from 0 to ${groupCount}`)
  })
}

const replace: CelFunction = (meter, value, source, replacement, most = -1) => {
  const [text, pattern, limit] = [asString(value), patternOf(meter, asString(source)), asInteger(most)]
  meter.charge(asString(replacement).length * 2)
  meter.chargeText(text.length)
  const parts = parseReplacement(asString(replacement), pattern.groupCount())
  let [result, copied] = ['', 0]
  for (const match of matchesIn(meter, text, pattern).take(
    limit < 0 ? text.length + 1 : Math.min(limit, text.length + 1),
  )) {
    result += text.slice(copied, match.start())
    for (const part of parts) {
      const piece = typeof part === 'string' ? part : (groupOf(text, match, part) ?? '')
      meter.charge(1 + piece.length / 4)
      result += piece
    }
    copied = match.end()
  }
  return result + text.slice(copied)
}

export const regexFunctions: Functions = {
  ...bothForms('matches', [2], matches),
  ...bothForms('extract', [2], (meter, text, source) => extract(meter, text, source) ?? null),
  ...bothForms('extractAll', [2], extractAll),
  ...bothForms('replaceRegex', [3, 4], replace),
  'regex.extract/2': (meter, text, source) => new Optional(extract(meter, text, source)),
  'regex.extractAll/2': extractAll,
  'regex.replace/3': replace,
  'regex.replace/4': replace,
}
