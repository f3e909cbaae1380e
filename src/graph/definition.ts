import * as z from 'zod'
import { quote, suggest } from '../base/issue.ts'
import { isObject } from '../base/json.ts'
import { addressee } from './approval.ts'
import {
  catalogName,
  duration,
  durationOrExpression,
  expression,
  heading,
  identifier,
  json,
  jsonSchema,
  memoryUse,
  modelChoice,
  modelOrExpression,
  names,
  positive,
  record,
  toolBudget,
} from './fields.ts'
import { labelTemplates } from './labels.ts'
import { modelOptions } from './model-options.ts'

// Nested nodes and edges are left unparsed here. The compiler parses each separately, so one error hides no others.
export const nestedNode = z.unknown().refine((value) => value !== undefined, 'is required')
export const nestedEdge = z.unknown()

const nodeName = identifier.refine((name) => name !== 'start' && name !== 'end', '`start` and `end` are reserved')
const nodes = record(nodeName, nestedNode)
const edges = z.array(nestedEdge)

export const edgeSchema = z.strictObject({
  from: names,
  to: names.optional(),
  if: expression.optional(),
  else: names.optional(),
  switch: expression.optional(),
  cases: record(z.string(), names).optional(),
  default: names.optional(),
})

const retry = z.strictObject({
  times: z.int().min(0).max(1000),
  delay: duration.optional(),
  factor: z.number().min(1).optional(),
  max_delay: duration.optional(),
})

const recoveryStep = z.strictObject({
  retry: z.union([retry.shape.times, retry], 'expected a number of attempts, or { times, delay }').optional(),
  fallback: z.union([catalogName, nestedNode]).optional(),
  escalate: z
    .union(
      [
        z.literal(true),
        z.null(),
        z.strictObject({
          prompt: z.string().optional(),
          timeout: durationOrExpression.optional(),
          by: addressee.optional(),
        }),
      ],
      'expected true, or { prompt, timeout }',
    )
    .optional(),
  use: json.optional(),
  goto: z.string().optional(),
  codes: z.array(z.string()).min(1).optional(),
})

const onFailure = z.union(
  [z.string(), recoveryStep, z.array(z.union([z.string(), recoveryStep], 'expected a step, such as { retry: 3 }'))],
  'expected a chain such as "retry(3) -> escalate", or a list of steps',
)

const governance = z.strictObject({
  checks: z.array(
    z.strictObject({
      name: z.string().min(1),
      score: expression.optional(),
      protocol: catalogName.optional(),
      with: json.optional(),
      weight: z.number().positive().optional(),
    }),
  ),
  threshold: z.number().min(0).max(1),
  enforce: z.boolean().optional(),
})

const defaults = {
  timeout: durationOrExpression.optional(),
  on_failure: onFailure.optional(),
  governance: governance.optional(),
}

const node = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({
    type: z.literal(type),
    ...shape,
    description: z.string().optional(),
    set: record(z.string(), json).optional(),
    reset: z.array(z.string()).optional(),
    ...defaults,
    memory: memoryUse.optional(),
    compensate: nestedNode.optional(),
  })

const group = {
  join: z.union([z.enum(['all', 'settled', 'any']), positive], 'expected all, settled, any or a number').optional(),
  concurrency: positive.optional(),
}

const assignment = {
  role: catalogName,
  tool_budget: toolBudget.optional(),
  allowed_tools: z.array(z.string()).optional(),
  model_options: modelOptions.optional(),
}

const memberFields = z.strictObject({
  name: catalogName.optional(),
  ...assignment,
  instructions: z.string().optional(),
  model: modelChoice.optional(),
})
const member = z.union([catalogName, memberFields], 'expected the name of a role, or { role, name }')

const kinds = [
  node('compute', { protocol: catalogName, with: json.optional() }),
  node('transform', { value: json.optional() }),
  node('condition', { rules: z.array(z.strictObject({ if: expression, to: names })), else: names.optional() }),
  node('parallel', { branches: record(identifier, nestedNode), ...group }),
  node('map', { over: json, each: nestedNode, keep: json.optional(), ...group }),
  node('subgraph', {
    workflow: catalogName.optional(),
    with: json.optional(),
    nodes: nodes.optional(),
    edges: edges.optional(),
    output: json.optional(),
    definition: json.optional(),
    protocols: z.array(catalogName).optional(),
  }),
  node('human', { prompt: z.string(), schema: jsonSchema.optional(), by: addressee.optional() }),
  node('wait', {
    for: durationOrExpression.optional(),
    until: z.string().optional(),
    signal: names.optional(),
    by: z.literal('user', 'a wait takes only `by: user`').optional(),
    if: expression.optional(),
    collect: z.strictObject({ for: durationOrExpression, max: positive.optional() }).optional(),
  }),
  node('reply', {
    value: json.optional(),
    error: z.strictObject({ code: z.string(), message: z.string() }).optional(),
    state: z.string().optional(),
  }),
  node('agent', {
    ...assignment,
    goal: z.string(),
    files: z.union([z.string(), z.array(z.string())], 'expected a list of ids of files, or an expression').optional(),
    output_schema: jsonSchema.optional(),
    model: modelOrExpression.optional(),
  }),
  node('team', {
    members: z.union(
      [z.array(member).max(50), record(catalogName, member)],
      'expected a list of members, or a map of them by name',
    ),
    goal: z.string(),
    turns: z.enum(['round_robin', 'selector', 'handoff']),
    default: z.string().optional(),
    until: expression.optional(),
    max_turns: positive.max(1000),
    model: modelOrExpression.optional(),
    model_options: modelOptions.optional(),
  }),
  node('run', {
    workflow: catalogName,
    with: json.optional(),
    conversation_id: z.string().optional(),
    labels: labelTemplates.optional(),
    detach: z.boolean().optional(),
  }),
  node('signal', {
    run_id: z.string().optional(),
    conversation_id: z.string().optional(),
    name: z.string().min(1),
    data: json.optional(),
  }),
  node('fail', { code: z.string().min(1), message: z.string() }),
] as const

const types = kinds.map((kind) => kind.shape.type.value)

export const nodeSchema = z.discriminatedUnion('type', kinds, {
  error: ({ input }) =>
    isObject(input) && typeof input.type === 'string'
      ? `no node type ${quote(input.type)}. ${suggest(input.type, types)}`
      : `expected a node, whose \`type\` is one of: ${types.join(', ')}`,
})

const channel = z.strictObject({
  description: z.string().optional(),
  reducer: z.string().optional(),
  default: json.optional(),
  schema: jsonSchema.optional(),
  scope: z.enum(['run', 'conversation']).optional(),
})

export const workflowSchema = z.strictObject({
  ...heading,
  intents: z.array(z.strictObject({ domain: z.string().min(1), operation: z.string().min(1) })).optional(),
  effects: z.enum(['once']).optional(),
  early_intents: z.enum(['queue', 'refuse']).optional(),
  input: jsonSchema.optional(),
  labels: labelTemplates.optional(),
  state: record(identifier, channel.nullable()).optional(),
  defaults: z.strictObject(defaults).optional(),
  limits: z
    .strictObject({
      visits: positive.optional(),
      concurrency: positive.max(1000).optional(),
      tags: record(z.string(), positive).optional(),
      duration: duration.optional(),
      tokens: positive.optional(),
      cost: z.number().positive().optional(),
    })
    .optional(),
  nodes,
  edges,
  output: json.optional(),
})

export type WorkflowDefinition = z.infer<typeof workflowSchema>
export type NodeDefinition = z.infer<typeof nodeSchema>
export type NodeOf<Type> = Extract<NodeDefinition, { type: Type }>
export type EdgeDefinition = z.infer<typeof edgeSchema>
export type RecoveryDefinition = z.infer<typeof recoveryStep>
export type MemberDefinition = z.infer<typeof memberFields>
