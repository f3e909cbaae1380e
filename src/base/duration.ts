const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 }
const SHORT = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/
// Years and months have no fixed length, so they are left out.
const ISO = /^P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/
const ISO_UNITS_MS = [7 * 864e5, 864e5, 36e5, 6e4, 1e3]
const MAX_MS = 3650 * 864e5

export const DURATION_HINT = 'write a duration such as 250ms, 30s, 5m, 2h, 7d or PT1H30M, of at most 3650d'

export function parseDurationMs(text: unknown): number | undefined {
  if (typeof text !== 'string' || text.length > 40) return undefined
  const [, amount, unit = ''] = SHORT.exec(text) ?? []
  const parts = ISO.exec(text)?.slice(1)
  const ms = parts
    ? ISO_UNITS_MS.reduce((sum, unitMs, index) => sum + Number(parts[index] ?? 0) * unitMs, 0)
    : Number(amount) * (UNIT_MS[unit] ?? Number.NaN)
  return ms <= MAX_MS ? Math.round(ms) : undefined
}

export const isoTime = (epochMs: number): string => new Date(epochMs).toISOString()

export const TIME_HINT = 'write a time with its offset, such as 2030-01-31T09:00:00Z'

export function parseTimeMs(text: unknown): number | undefined {
  const [, day] = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.exec(String(text)) ?? []
  const ms = Date.parse(String(text))
  // Date.parse accepts an impossible date such as 30 February, and moves it into March.
  return day && !Number.isNaN(ms) && isoTime(Date.parse(day)).startsWith(day) ? ms : undefined
}
