import { isObject, type Json, type JsonObject, stringifyJson } from '../../seam.ts'
import type { Money } from './model.ts'

// Readers for what other parties send. None throws, and all that they return is small.

export function parseJson(bytes: Uint8Array): Json | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    return undefined
  }
}

export const at = (value: Json | undefined, ...path: string[]): Json | undefined =>
  path.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value)

/** A lone object counts as a list of one. */
export const listOf = (value: Json | undefined): Json[] =>
  Array.isArray(value) ? value : isObject(value) ? [value] : []

export function textOf(value: Json | undefined, maxLength = 120): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined
  const text = String(value).slice(0, maxLength).toWellFormed()
  return text.replace(/\p{Cc}/gu, ' ').trim() || undefined
}

/** An id is sent back, so it is never trimmed or cut short. */
export function idOf(value: Json | undefined): string | undefined {
  const id = Number.isSafeInteger(value) ? String(value) : value
  return typeof id === 'string' && id !== '' && Buffer.byteLength(stringifyJson(id)) <= 200 ? id : undefined
}

/** A range, a grouped number or a missing currency is unreadable. Only a line of a breakup may be negative. */
export function moneyOf(price: Json | undefined, { signed = false } = {}): Money | undefined {
  const value = textOf(at(price, 'value'), 100) ?? ''
  const currency = textOf(at(price, 'currency'))?.toUpperCase() ?? ''
  const isReadable = /^-?\d{1,15}(\.\d{1,20})?$/.test(value) && /^[A-Z]{3}$/.test(currency)
  return isReadable && (signed || !value.startsWith('-')) ? { value, currency } : undefined
}

/** A quantity, whether it was written as a number or as text. */
export function countOf(value: Json | undefined): number | undefined {
  const count = Number(textOf(value))
  return count >= 0 && Number.isFinite(count) ? count : undefined
}

/** An address as one line, whether it was written as text or in parts. */
export const addressOf = (value: Json | undefined): string | undefined =>
  textOf(
    isObject(value)
      ? Object.values(value)
          .flatMap((part) => textOf(part) ?? [])
          .join(', ')
      : value,
    1000,
  )

const AMOUNT = String.raw`(\d+(?:\.\d+)?)`
const DURATION = new RegExp(`^P(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?:${AMOUNT}H)?(?:${AMOUNT}M)?)?(?:${AMOUNT}S)?$`, 'i')
const UNITS_MS = [604_800_000, 86_400_000, 3_600_000, 60_000, 1000]

/** An ISO 8601 duration of weeks or less. Sellers also write `PT300s` and `P200S`. */
export function durationMsOf(value: Json | undefined): number | undefined {
  const amounts = DURATION.exec(textOf(value, 40) ?? '')?.slice(1) ?? []
  return amounts.some(Boolean) ? UNITS_MS.reduce((sum, unit, i) => sum + unit * Number(amounts[i] ?? 0), 0) : undefined
}

type Fields = Record<string, Json | undefined>

/** Leaves out what is undefined. */
export const defined = (fields: Fields): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter((entry): entry is [string, Json] => entry[1] !== undefined))

/** Undefined if no field is defined. */
export const anyOf = (fields: Fields): JsonObject | undefined => [defined(fields)].find((kept) => Object.keys(kept)[0])

/** A copy for showing, cut to six levels and a hundred values. */
export function excerpt(whole: Json | undefined): Json | undefined {
  let left = 100
  function copy(value: Json | undefined, depth: number): Json | undefined {
    if (value === null || left-- <= 0) return undefined
    if (typeof value === 'string') return textOf(value, Math.min(2000, 20 * left + 100))
    if (typeof value !== 'object') return value
    if (depth === 6) return undefined
    if (Array.isArray(value)) {
      const items = value.slice(0, 20).map((item) => copy(item, depth + 1))
      return items.filter((item) => item !== undefined)
    }
    const keys = Object.keys(value).filter((key) => /^[a-z][\w-]{0,40}$/i.test(key))
    return defined(Object.fromEntries(keys.slice(0, 30).map((key) => [key, copy(value[key], depth + 1)])))
  }
  const kept = copy(whole, 0)
  return Buffer.byteLength(stringifyJson(kept) ?? '') <= 16_000 ? kept : '(too long to keep)'
}
