import { Failure } from '../../base/failure.ts'
import { isObject, type Json, toText } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { MODEL_HINT, parseModels } from '../../graph/fields.ts'
import type { BodyOf } from '../../graph/plan.ts'
import type { Scope } from '../../graph/template.ts'
import { ownerOf } from '../context.ts'
import { FILE_ID, type FilePart, type Message } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import { ROOT, type Visit } from '../records.ts'

/** An `agent` node's `files`. Each is an id, or the whole description that an upload or an HTTP call gave. */
function filePartsOf(files: Json): FilePart[] {
  const ids = Array.isArray(files) ? files.map((file) => (isObject(file) ? file.id : file)) : [null]
  if (ids.length > LIMITS.messageFiles || !ids.every((id): id is string => typeof id === 'string' && FILE_ID.test(id)))
    throw new Failure('invalid_input', `files: expected a list of up to ${LIMITS.messageFiles} ids of files`)
  return [...new Set(ids)].map((id) => ({ type: 'file', id }))
}

/** Spawns the task for an `agent` or a `team` node. The behaviours in `agent/` run it. */
export function startAgent(
  m: Machine,
  visit: Visit,
  body: BodyOf<'agent' | 'team'>,
  scope: Scope,
  timeoutMs: number,
): void {
  const model = (body.model && m.evaluate(body.model, scope)) ?? undefined
  if (model !== undefined && (typeof model !== 'string' || !parseModels(model)))
    throw new Failure('invalid_model', `model: ${MODEL_HINT}`)
  const common = { parent: visit.id, timeoutMs, model }
  const goal = toText(visit.input ?? '')
  if (body.type === 'team') {
    m.spawn({ kind: 'team', ...common, goal, turns: [], compactions: {}, misses: [] })
    return
  }
  const files = filePartsOf((body.files && m.evaluate(body.files, scope)) ?? [])
  const messages: Message[] = [{ role: 'user', parts: [{ type: 'text', text: goal }, ...files] }]
  const chat =
    m.plan.isChat && ownerOf(m, visit).id === ROOT ? (m.header.chat ?? m.environment.chatWindow()) : undefined
  const unfinished = chat && m.environment.unfinishedRuns()
  if (chat) m.command({ type: 'say', messages })
  m.spawn({
    kind: 'agent',
    ...common,
    chat,
    unfinished: unfinished?.length ? unfinished : undefined,
    messages,
    compaction: { cut: 0, summary: chat?.summary },
    spent: 0,
    misses: 0,
  })
}
