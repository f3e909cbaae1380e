import { Failure, quote } from '../../../seam.ts'

// How ONDC wants values written, for rides and goods alike.

/** ONDC takes coordinates with exactly six decimals. */
export const gpsOf = (gps: string): string =>
  gps
    .split(',')
    .map((degrees) => Number(degrees).toFixed(6))
    .join(',')

export const invalid = (parameter: string, message: string): Failure =>
  new Failure('invalid_input', message, { details: { parameter } })

/** Ten digits, without India's prefix. A number in another country is refused, since cutting it would name someone else. */
export function phoneOf(phone = ''): string {
  const [, digits] = /^(?:\+91|0091|91|0)?(\d{10})$/.exec(phone.replace(/[\s().-]/g, '')) ?? []
  if (digits) return digits
  throw invalid('phone', 'phone must be an Indian number of ten digits, such as 98765 43210, with or without +91')
}

/** The id of a reason for cancelling. The first of `reasons` is the default. */
export function reasonOf(id: string | undefined, reasons: [string, ...string[]]): string {
  if (id === undefined || reasons.includes(id)) return id ?? reasons[0]
  throw invalid('reason_id', `reason_id ${quote(id)} is not one of ONDC's: ${reasons.toSorted().join(', ')}`)
}
