import type { Report } from '../base/issue.ts'
import { canonical, isObject, type Json, type JsonObject } from '../base/json.ts'
import { STALE_CHANNEL_REMEDY } from '../graph/reducers.ts'

// Read from the definition as it is written, since the published one may no longer compile.
function conversationChannels(workflow: Json): Map<string, JsonObject> {
  const state = isObject(workflow) && isObject(workflow.state) ? workflow.state : {}
  return new Map(
    Object.entries(state).flatMap(([name, channel]) =>
      isObject(channel) && channel.scope === 'conversation' ? [[name, channel]] : [],
    ),
  )
}

/** Warns of each conversation channel that may not accept the values which the `published` version has left. */
export function checkChannelChanges(published: Json, next: Json, report: Report): void {
  const before = conversationChannels(published)
  for (const [name, { reducer = 'replace', schema }] of conversationChannels(next)) {
    const old = before.get(name)
    if (!old) continue
    const hasNewSchema = schema !== undefined && canonical(schema) !== canonical(old.schema ?? null)
    const changed = reducer !== (old.reducer ?? 'replace') ? 'reducer' : hasNewSchema && 'schema'
    if (!changed) continue
    report.warn(
      ['state', name, changed],
      `differs from the published version's, but conversations keep the values that they have. If one does not fit, its runs fail. ${STALE_CHANNEL_REMEDY}`,
    )
  }
}
