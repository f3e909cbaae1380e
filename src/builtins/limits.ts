import { Failure } from '../seam.ts'

const MAX_TEXT_CHARS = 100_000

export const overLimit = (subject: string, limit: number, unit: string): Failure =>
  new Failure('limit_exceeded', `${subject} is over the limit of ${limit.toLocaleString('en-US')} ${unit}`, {
    details: { limit, unit },
  })

/** Counts code points, as a schema's `maxLength` does, so that the two never disagree. */
export function requireShortText(text: string): void {
  if (text.length <= MAX_TEXT_CHARS) return
  if (text.length > 2 * MAX_TEXT_CHARS || [...text].length > MAX_TEXT_CHARS) {
    throw overLimit('The text', MAX_TEXT_CHARS, 'characters')
  }
}
