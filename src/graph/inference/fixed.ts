import { ERROR_KEYS, RUN_KEYS } from '../build/place.ts'
import type { TriggerEvent } from '../trigger.ts'
import { listShape, mapShape, mapWith, SCALAR, type Shape, UNKNOWN } from './shapes.ts'

// The shapes of the values that Rondo itself makes. A field that is added to one must be added here.

export const RUN = mapWith(RUN_KEYS)
export const ERROR = mapWith(ERROR_KEYS)
export const SIGNAL = mapShape({ name: SCALAR, data: UNKNOWN })
export const OTHER_RUN = mapShape({ id: SCALAR })
export const MEMORIES = listShape(mapShape({ text: SCALAR, created_at: SCALAR }))
export const RESPONSE = mapShape({ status: SCALAR, headers: UNKNOWN, body: UNKNOWN })

const SCORE = mapShape({ name: SCALAR, weight: SCALAR, score: SCALAR, reason: SCALAR, error: ERROR })
export const VERDICT = mapShape({ score: SCALAR, passed: SCALAR, checks: listShape(SCORE), error: ERROR })

export const TURN = mapShape({ member: SCALAR, text: SCALAR, tools: listShape(SCALAR), handoff: SCALAR })
export const TEAM = mapShape({ text: SCALAR, transcript: listShape(TURN), stop_reason: SCALAR })

export const agentShape = (data: Shape): Shape => mapShape({ text: SCALAR, data, stop_reason: SCALAR })
export const settledShape = (output: Shape): Shape => mapShape({ ok: SCALAR, output, error: ERROR })

const EVENT_DATA: Record<TriggerEvent, Shape> = {
  'run.failed': mapShape({ error: ERROR }),
  'run.completed': mapWith(['output']),
  'request.opened': UNKNOWN,
}
const EVENT_KEYS = ['seq', 'run_id', 'type', 'at', 'node', 'path', 'attempt']

export const eventShape = (type: TriggerEvent): Shape =>
  mapShape({ ...Object.fromEntries(EVENT_KEYS.map((key) => [key, SCALAR])), data: EVENT_DATA[type] })
