import { RE2JS } from 're2js'
import { messageOf } from '../../base/failure.ts'
import { callLibrary } from './library.ts'
import { asInteger, asString, type CelFunction, Fault, type Meter, type Value, walk } from './values.ts'

/** Charges for the worst case of a substring search: a full comparison at every position in the text. */
function chargeSearch(meter: Meter, text: Value, sought: Value | undefined) {
  const { length } = asString(sought)
  meter.charge((Math.max(0, asString(text).length - length) * length) / 256)
}

function search(source: string): CelFunction {
  return (meter, text, ...rest) => {
    chargeSearch(meter, text, rest[0])
    return callLibrary(source, [text, ...rest], meter)
  }
}

const join: CelFunction = (meter, list, separator = '') => {
  const [parts, between] = [walk(meter, list).map(asString), asString(separator)]
  meter.chargeText(parts.reduce((length, part) => length + part.length + between.length, 0))
  return parts.join(between)
}

const PART_COST = 2

function split(meter: Meter, value: Value, separator: Value = '', most: Value = -1): string[] {
  const [text, between, limit] = [asString(value), asString(separator), asInteger(most)]
  chargeSearch(meter, text, between)
  meter.chargeText(text.length)
  if (between === '') meter.charge(text.length * PART_COST)
  // The split stops just past what the meter allows, so that a long text is not split in full and then refused.
  const parts = between === '' ? [...text] : text.split(between, meter.remaining / PART_COST + 2)
  if (between !== '') meter.charge(parts.length * PART_COST)
  if (limit < 0 || parts.length <= limit) return parts
  return limit === 0 ? [] : [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(between)]
}

const replace: CelFunction = (meter, text, sought, replacement) =>
  join(meter, split(meter, text, sought), asString(replacement))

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

export const textFunctions: Record<string, CelFunction> = {
  'matches/2': matches,
  '.matches/1': matches,
  '.join/0': join,
  '.join/1': join,
  '.split/1': split,
  '.split/2': split,
  '.replace/2': replace,
  '.contains/1': search('a.contains(b)'),
  '.indexOf/1': search('a.indexOf(b)'),
  '.indexOf/2': search('a.indexOf(b, c)'),
  '.lastIndexOf/1': search('a.lastIndexOf(b)'),
  '.lastIndexOf/2': search('a.lastIndexOf(b, c)'),
}
