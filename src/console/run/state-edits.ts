import { canonical, isObject, own } from '../../base/json.ts'
import { parseJson } from '../../base/json-text.ts'
import type { Json, JsonObject } from '../../client/index.ts'

/**
 * The channels that the user changed, or why a fork cannot have this state. Others are not sent, since replacing a
 * channel drops its branches' updates. A channel is replaced whole, so a key that was deleted inside one is gone.
 */
export function editsIn(text: string, state: JsonObject): { edits: JsonObject } | { fault: string } {
  let edited: Json
  try {
    edited = parseJson<Json>(text)
  } catch (thrown) {
    return { fault: `The state is not valid JSON: ${(thrown as Error).message}` }
  }
  if (!isObject(edited)) return { fault: 'The state must be a JSON object of channels.' }
  const removed = Object.keys(state).filter((name) => !Object.hasOwn(edited, name))
  if (removed.length > 0) {
    const names = removed.map((name) => `"${name}"`).join(', ')
    const fault = `${names} cannot be removed: a run has every channel that its workflow declares. To clear one, give it an empty value such as null, [] or {}.`
    return { fault }
  }
  const isChanged = ([name, value]: [string, Json]) =>
    !Object.hasOwn(state, name) || canonical(value) !== canonical(own(state, name) ?? null)
  return { edits: Object.fromEntries(Object.entries(edited).filter(isChanged)) }
}
