import type { RunError } from '../base/failure.ts'
import { isObject } from '../base/json.ts'

/** Where a run made each call whose outcome is unknown, and how many more of them its error had no room to list. */
export function unknownCallsIn(error: RunError | null): { paths: string[]; omitted: number } {
  const details = error?.details ?? null
  // The details of a code protocol's own failure may use these names for anything.
  const { unknown, unknown_omitted } = isObject(details) ? details : {}
  const calls = Array.isArray(unknown) ? unknown : []
  return {
    paths: calls.flatMap((call) => (isObject(call) && typeof call.path === 'string' ? call.path : [])),
    omitted: typeof unknown_omitted === 'number' ? unknown_omitted : 0,
  }
}
