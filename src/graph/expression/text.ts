import { callLibrary } from './library.ts'
import { bothForms, type Functions } from './signatures.ts'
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

const replace: CelFunction = (meter, text, sought, replacement, most = -1) =>
  join(meter, split(meter, text, sought, asInteger(most) < 0 ? -1 : asInteger(most) + 1), asString(replacement))

function mapText(map: (text: string) => string): CelFunction {
  return (meter, text) => {
    meter.charge(10)
    meter.chargeText(asString(text).length)
    return map(asString(text))
  }
}

/** Changes the case of the ASCII letters alone. */
function mapAscii(map: (text: string) => string): CelFunction {
  const whole = mapText(map)
  return (meter, value) => {
    const text = asString(value)
    if (!/\P{ASCII}/u.test(text)) return whole(meter, text)
    meter.charge(text.length)
    return text.replace(/[A-Za-z]+/g, map)
  }
}

const lower = (text: string) => text.toLowerCase()
const upper = (text: string) => text.toUpperCase()

const charAt: CelFunction = (meter, value, position) => {
  const [text, index] = [asString(value), asInteger(position)]
  if (index < 0 || index > text.length) throw new Fault(`no index ${index} in a string of ${text.length}`)
  const [character = ''] = text.slice(index, index + 2)
  meter.charge(1)
  return character
}

const ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
}

const quoted: CelFunction = (meter, text) => {
  meter.charge(asString(text).length * 2)
  return `"${asString(text).replace(/["\\\p{Cc}]/gu, (char) => (char === '"' || char === '\\' || ESCAPES[char] ? `\\${ESCAPES[char] ?? char}` : char))}"`
}

export const textFunctions: Functions = {
  ...bothForms('lower', [1], mapText(lower)),
  ...bothForms('upper', [1], mapText(upper)),
  '.lowerAscii/0': mapAscii(lower),
  '.upperAscii/0': mapAscii(upper),
  '.charAt/1': charAt,
  'strings.quote/1': quoted,
  '.join/0': join,
  '.join/1': join,
  '.split/1': split,
  '.split/2': split,
  '.replace/2': replace,
  '.replace/3': replace,
  '.contains/1': search('a.contains(b)'),
  '.indexOf/1': search('a.indexOf(b)'),
  '.indexOf/2': search('a.indexOf(b, c)'),
  '.lastIndexOf/1': search('a.lastIndexOf(b)'),
  '.lastIndexOf/2': search('a.lastIndexOf(b, c)'),
}
