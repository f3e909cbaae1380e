import { parseTimeMs, TIME_HINT } from '../../base/duration.ts'
import { quote } from '../../base/issue.ts'
import { own } from '../../base/json.ts'
import { asInteger, asString, type CelFunction, Fault, type Meter, type Value } from './values.ts'

// Times and durations. Those of cel-js get negative durations wrong, and read time zones through the machine's own.

const MS = 1_000_000n
const SECOND = 1_000n * MS
const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1_000n,
  µs: 1_000n,
  μs: 1_000n,
  ms: MS,
  s: SECOND,
  m: 60n * SECOND,
  h: 3_600n * SECOND,
}
const TIME_COST = 20
// Looking up a time zone is far slower than anything else here.
const TIME_ZONE_COST = 400
const MAX_LENGTH = 40

export class Duration {
  readonly nanoseconds: bigint

  constructor(nanoseconds: bigint) {
    this.nanoseconds = nanoseconds
  }

  toString(): string {
    const isNegative = this.nanoseconds < 0n
    const size = isNegative ? -this.nanoseconds : this.nanoseconds
    const fraction = `.${String(size % SECOND).padStart(9, '0')}`.replace(/\.?0*$/, '')
    return `${isNegative ? '-' : ''}${size / SECOND}${fraction}s`
  }
}

export const isTemporal = (value: Value): value is Date | Duration => value instanceof Date || value instanceof Duration

const nanosecondsOf = (value: Date | Duration) =>
  value instanceof Date ? BigInt(value.getTime()) * MS : value.nanoseconds

function timeAt(ms: number): Date {
  const time = new Date(ms)
  if (time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999) return time
  throw new Fault('the time is outside the years 1 to 9999')
}

/** Applies `+`, `-`, `<`, `>` or `==`. A time keeps whole milliseconds. */
export function applyToTimes(symbol: string, left: Date | Duration, right: Date | Duration, meter: Meter): Value {
  meter.charge(TIME_COST / 2)
  const [a, b] = [nanosecondsOf(left), nanosecondsOf(right)]
  const isSameKind = left instanceof Date === right instanceof Date
  if (isSameKind && symbol === '==') return a === b
  if (isSameKind && (symbol === '<' || symbol === '>')) return symbol === '<' ? a < b : a > b
  if (isSameKind && symbol === '-') return new Duration(a - b)
  if (isSameKind && symbol === '+' && left instanceof Duration) return new Duration(a + b)
  if (!isSameKind && symbol === '+') return timeAt(Number(a / MS + b / MS))
  if (left instanceof Date && symbol === '-') return timeAt(Number(a / MS - b / MS))
  const [first, second] = [left, right].map((value) => (value instanceof Date ? 'a time' : 'a duration'))
  throw new Fault(`cannot apply ${symbol} to ${first} and ${second}`)
}

const DURATION_PART = /(\d*)(?:\.(\d*))?(ns|[uµμ]s|ms|s|m|h)/gy

const duration: CelFunction = (meter, value) => {
  if (value instanceof Duration) return value
  const text = asString(value)
  if (text.length > MAX_LENGTH) throw new Fault('that is too long for duration()')
  meter.charge(TIME_COST + text.length)
  const unsigned = text.replace(/^[-+]/, '')
  let [nanoseconds, length] = [0n, 0]
  for (const [part, whole = '', fraction = '', unit = ''] of unsigned.matchAll(DURATION_PART)) {
    nanoseconds += (BigInt(whole + fraction) * (own(UNITS, unit) ?? 0n)) / 10n ** BigInt(fraction.length)
    length += part.length
  }
  if (unsigned !== '0' && (length === 0 || length < unsigned.length))
    throw new Fault(`${quote(text)} is no duration: write one such as 1h30m or -1.5s, in h, m, s, ms, us or ns`)
  return new Duration(text.startsWith('-') ? -nanoseconds : nanoseconds)
}

const timestamp: CelFunction = (meter, value) => {
  if (value instanceof Date) return value
  meter.charge(TIME_COST)
  if (typeof value !== 'string') return timeAt(asInteger(value) * 1000)
  const ms = value.length > MAX_LENGTH ? undefined : parseTimeMs(value)
  if (ms === undefined) throw new Fault(`${quote(value)} is no time: ${TIME_HINT}`)
  return new Date(ms)
}

const OFFSET = /^(?:GMT(?=[-+]))?([-+]?)(\d\d):(\d\d)(?::(\d\d))?$/
let lastZone: { name: string; format: Intl.DateTimeFormat } | undefined

/** How far ahead of UTC a zone is at a time. The zone is a name such as `Asia/Tokyo`, or an offset such as `+09:00`. */
function offsetMs(time: Date, name: string, meter: Meter): number {
  meter.charge(TIME_ZONE_COST)
  let written = name
  if (!OFFSET.test(name)) {
    try {
      if (lastZone?.name !== name)
        lastZone = { name, format: new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' }) }
    } catch {
      throw new Fault(`${quote(name)} is no time zone: write one such as Asia/Tokyo or +09:00`)
    }
    written = lastZone.format.formatToParts(time).find(({ type }) => type === 'timeZoneName')?.value ?? ''
  }
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(written) ?? []
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}

/** What each getter reads from a time, and the unit in which it measures a duration, if it does. */
const GETTERS: Record<string, [read: (time: Date) => number, unit?: bigint]> = {
  getFullYear: [(time) => time.getUTCFullYear()],
  getMonth: [(time) => time.getUTCMonth()],
  getDate: [(time) => time.getUTCDate()],
  getDayOfMonth: [(time) => time.getUTCDate() - 1],
  getDayOfWeek: [(time) => time.getUTCDay()],
  getDayOfYear: [(time) => (time.getTime() - new Date(time).setUTCMonth(0, 1)) / 864e5],
  getHours: [(time) => time.getUTCHours(), UNITS.h],
  getMinutes: [(time) => time.getUTCMinutes(), UNITS.m],
  getSeconds: [(time) => time.getUTCSeconds(), SECOND],
  getMilliseconds: [(time) => time.getUTCMilliseconds(), MS],
}

const getters = Object.entries(GETTERS).flatMap(([name, [read, unit]]) => {
  const get: CelFunction = (meter, value, zone) => {
    meter.charge(TIME_COST / 2)
    if (value instanceof Duration && unit && zone === undefined) return Number(value.nanoseconds / unit)
    if (!(value instanceof Date)) throw new Fault(`${name}() needs a time; make one with timestamp()`)
    // No zone changes the milliseconds.
    return read(
      zone === undefined || zone === '' || unit === MS
        ? value
        : new Date(value.getTime() + offsetMs(value, asString(zone), meter)),
    )
  }
  return [0, 1].map((arity) => [`.${name}/${arity}`, get] as const)
})

export const timeFunctions: Record<string, CelFunction> = {
  'duration/1': duration,
  'timestamp/1': timestamp,
  ...Object.fromEntries(getters),
}
