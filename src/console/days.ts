// Days in UTC, written as `2030-01-31`. The API counts and filters by these.

const DAY_MS = 86_400_000

const dayAt = (ms: number) => new Date(ms).toISOString().slice(0, 10)

export const today = (): string => dayAt(Date.now())

export const isDay = (text: string): boolean => !Number.isNaN(Date.parse(text)) && dayAt(Date.parse(text)) === text

export const addDays = (day: string, count: number): string => dayAt(Date.parse(day) + count * DAY_MS)

export const daysBetween = (first: string, last: string): number => (Date.parse(last) - Date.parse(first)) / DAY_MS
