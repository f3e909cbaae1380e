import * as z from 'zod'
import type { EventData, NodeEventData, RunEventData } from '../engine/events.ts'
import { json } from '../graph/fields.ts'
import { NODE_TYPES } from '../graph/plan.ts'
import { error, map, request, review, time, tokens } from './shapes.ts'

// The events of `engine/events.ts`, as OpenAPI describes them. The compiler checks that the two agree.

type Same<A, B> = [A, keyof A] extends [B, keyof B] ? ([B, keyof B] extends [A, keyof A] ? true : false) : false

/** Asks for one shape for each type of event, and refuses a shape that differs from that event's `data`. */
type Matching<Data, Shapes> = {
  [Type in keyof Data]: Type extends keyof Shapes
    ? Same<z.infer<Shapes[Type]>, Data[Type]> extends true
      ? Shapes[Type]
      : { expected: Data[Type] }
    : z.ZodType<Data[Type]>
}

function openRequest() {
  const schema = z.union([map, z.boolean()]).optional()
  return request.extend({ schema, input_schema: schema })
}

function runEventData() {
  const shapes = {
    'run.started': z.object({
      workflow: z.string(),
      version: z.string(),
      input: json,
      resumed: z.literal(true).optional(),
    }),
    'run.waiting': z.object({ waiting: z.array(openRequest()) }),
    'run.compensating': z.object({ error }),
    'run.completed': z.object({ output: json }),
    'run.failed': z.object({ error }),
    'run.cancelled': z.object({ error }),
    'run.migrated': z.object({ from: z.string(), version: z.string() }),
    'signal.received': z.object({ name: z.string(), data: json }),
  }
  return shapes satisfies Matching<RunEventData, typeof shapes>
}

function nodeEventData() {
  const [text, ms] = [z.string(), z.number().describe('In milliseconds')]
  const ended = { duration: ms, warning: text.optional() }
  const cost = { tokens: tokens.optional(), first_token_ms: z.number().nullable().optional() }
  const modelCall = z.object({ model: text.nullable(), purpose: text, ...cost, estimated: z.boolean().optional() })
  const scope = z.enum(['conversation', 'user'])
  const read = z.object({ query: text, limit: z.int(), scopes: z.array(scope) })
  const write = z.object({ text, scope })
  const check = z.object({
    name: text,
    weight: z.number(),
    score: z.number(),
    reason: text.optional(),
    error: error.optional(),
  })
  const shapes = {
    'node.started': z.object({ type: z.enum(NODE_TYPES), protocol: text.optional(), input: json.optional() }),
    'node.completed': z.object({
      output: json,
      update: map,
      duration: ms,
      bytes: z.int(),
      ...cost,
      error: error.optional(),
    }),
    'node.failed': z.object({ error, duration: ms }),
    'node.retrying': z.object({ error, delay: ms }),
    'node.cancelled': z.object() as z.ZodType<EventData['node.cancelled']>,
    'request.opened': openRequest(),
    'request.closed': z.object({
      id: text,
      reason: z.enum(['answered', 'signalled', 'elapsed', 'cancelled']),
      answered_by: text.optional(),
      approved: z.boolean().optional(),
    }),
    'child.started': z.object({ id: text, workflow: text }),
    'signal.skipped': z.object({ name: text, error }),
    'model.called': z.object({ model: text, purpose: text }),
    'model.returned': modelCall.extend({ ...ended, text: text.optional(), finish: text.nullable().optional() }),
    'model.failed': modelCall.extend({ ...ended, error }),
    'tool.called': z.object({ id: text, name: text, input: json }),
    'tool.returned': z.object({
      id: text,
      name: text,
      result: json,
      ok: z.boolean(),
      refused: z.boolean(),
      is_state: z.boolean().optional(),
      review: review.optional(),
    }),
    'memory.recalled': read.extend({ ...ended, memories: z.array(z.object({ text, created_at: time })) }),
    'memory.stored': write.extend(ended),
    'memory.failed': read
      .extend(write.shape)
      .partial()
      .extend({ ...ended, error }),
    'history.compacted': z.object({ messages: z.int(), summary: text, by: z.enum(['model', 'excerpt']) }),
    'team.speaker': z.object({
      member: text,
      by: z.enum(['handoff', 'order', 'selector', 'default']),
      turn: z.int(),
      rejected: z.array(text),
    }),
    'service.failed': z.object({ protocol: text, purpose: text.nullable(), ...ended, error }),
    'governance.scored': z.object({
      score: z.number(),
      passed: z.boolean(),
      checks: z.array(check),
      threshold: z.number(),
      enforce: z.boolean(),
    }),
    'intent.replied': z.object({
      intent: z.int().nullable(),
      operation: text.nullable(),
      value: json,
      error: json,
      state: text.nullable(),
    }),
  }
  return shapes satisfies Matching<NodeEventData, typeof shapes>
}

function variants(dataByType: Record<string, z.ZodType>, required: string[]) {
  return Object.entries(dataByType).map(([type, shape]) => {
    const { $schema: _, ...data } = z.toJSONSchema(shape, { io: 'input', unrepresentable: 'any' })
    return { title: type, properties: { type: { const: type }, data }, required: ['type', ...required] }
  })
}

/** A stored event: the members that all have, and one variant for each `type`. Lazy, since only OpenAPI needs it. */
export const event = z.lazy(() =>
  z
    .object({
      seq: z.int(),
      run_id: z.string(),
      type: z.string(),
      at: time,
      node: z.string().optional(),
      path: z.string().optional(),
      attempt: z.int().optional(),
      data: map,
    })
    .meta({ oneOf: [...variants(runEventData(), []), ...variants(nodeEventData(), ['node', 'path', 'attempt'])] }),
)
