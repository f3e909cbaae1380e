import type { RequestOptions } from './transport.ts'
import type { BatchFilter, Precondition } from './types.ts'

function labelFilter([name, value]: [string, string]): string {
  // The server splits at the first colon, so this would match another label.
  if (name.includes(':')) throw new TypeError(`the name of a label cannot have a colon, and "${name}" has one`)
  return `${name}:${value}`
}

/** A filter as the API takes it, with its labels as a list of `name:value`. */
export const asSentFilter = ({ labels, ...filter }: BatchFilter = {}): object =>
  labels ? { ...filter, label: Object.entries(labels).map(labelFilter) } : filter

export function preconditionHeaders({ ifMatch, createOnly }: Precondition): Record<string, string> {
  return {
    ...(ifMatch !== undefined && { 'if-match': ifMatch === '*' ? ifMatch : `"${ifMatch}"` }),
    ...(createOnly && { 'if-none-match': '*' }),
  }
}

/** Such a request is sent once: if only its answer was lost, a repeat would be refused because of its own change. */
export function conditionally(precondition: Precondition = {}): RequestOptions {
  const headers = preconditionHeaders(precondition)
  return Object.keys(headers).length > 0 ? { headers, retries: 0 } : {}
}
