import * as z from 'zod'
import { Failure } from './base/failure.ts'
import { formatIssue, formatPath } from './base/issue.ts'
import type { Json, JsonObject } from './base/json.ts'
import { copyAsJson, stringifyJson } from './base/json-text.ts'
import type { EdgeDefinition, NodeDefinition, RecoveryDefinition, WorkflowDefinition } from './graph/definition.ts'
import type { ManifestDefinition } from './graph/manifest.ts'
import { afterTheFact } from './protocols/call-failure.ts'
import type { CallContext, Handler, HandlerLoader } from './protocols/handler.ts'

export { Failure }

/** A manifest whose implementation is code in this Worker. */
export type CodeProtocol = Omit<ManifestDefinition, 'http' | 'model' | 'mcp' | 'code'> & { load: HandlerLoader }

export interface ProtocolSpec<Input extends z.ZodType, Output extends z.ZodType>
  extends Omit<CodeProtocol, 'input' | 'output' | 'load'> {
  input: Input
  output?: Output
  run(input: z.output<Input>, context: CallContext): z.input<Output> | Promise<z.input<Output>>
}

/** Zod goes on to enforce whatever is left out here. */
function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonObject {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ jsonSchema }) {
      // Zod spells its formats as patterns too, which tell a model nothing and which a linear-time matcher may refuse.
      if (jsonSchema.format || /\(\?<?[=!]|\\[1-9k]/.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern
    },
  })
  return JSON.parse(stringifyJson(converted))
}

async function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, side: 'input' | 'output', name: string) {
  const parsed = await schema.safeParseAsync(value)
  if (parsed.success) return parsed.data
  const errors = parsed.error.issues.map(({ path, message }) => ({
    path: formatPath([side, ...path.map((part) => (typeof part === 'number' ? part : String(part)))]),
    message,
  }))
  const message = `the ${side} of protocol "${name}" does not fit: ${errors.slice(0, 3).map(formatIssue).join('; ')}`
  const failure = new Failure(`invalid_${side}`, message, { details: { errors } })
  // A bad output comes after the call has had its effect, which compensation must know.
  throw side === 'input' ? failure : afterTheFact(failure)
}

/** A code protocol for `createRondo({ protocols })`. Defaults, refinements and transforms of both schemas apply. */
export function defineProtocol<Input extends z.ZodType, Output extends z.ZodType = z.ZodUnknown>(
  spec: ProtocolSpec<Input, Output>,
): CodeProtocol {
  const { input, output, run, ...manifest } = spec
  const handler: Handler<Json> = async (given, context) => {
    const result = await run(await parse(input, given, 'input', spec.name), context)
    return (output ? await parse(output, result, 'output', spec.name) : result) as Json
  }
  return {
    ...copyAsJson<typeof manifest>(manifest),
    input: toJsonSchema(input, 'input'),
    ...(output && { output: toJsonSchema(output, 'output') }),
    load: async () => ({ default: handler }),
  }
}

type Some<Name> = Name | Name[]
type Target<Name> = Some<Name | 'end'>
type Expression = NonNullable<EdgeDefinition['if']>

export type EdgeSpec<Name extends string = string> = { from: Some<Name | 'start'> } & (
  | { to: Target<Name>; if?: Expression; else?: Target<Name>; switch?: never }
  | { switch: Expression; cases: Record<string, Target<Name>>; default?: Target<Name>; to?: never }
)

type RecoverySpec = Omit<RecoveryDefinition, 'fallback'> & { fallback?: string | NodeSpec }

/** The keys that hold nodes or edges, which the compiler's schema leaves open so as to parse them one by one. */
interface Nested {
  on_failure: string | RecoverySpec | (string | RecoverySpec)[]
  compensate: NodeSpec
  each: NodeSpec
  branches: Record<string, NodeSpec>
  nodes: Record<string, NodeSpec>
  edges: EdgeSpec[]
}

type WithNested<Shape> = { [Key in keyof Shape]: Key extends keyof Nested ? Nested[Key] : Shape[Key] }

export type NodeSpec = WithNested<NodeDefinition>

export interface WorkflowSpec<Name extends string = string>
  extends Omit<WorkflowDefinition, 'nodes' | 'edges' | 'defaults'> {
  defaults?: WithNested<NonNullable<WorkflowDefinition['defaults']>>
  nodes: Record<Name, NodeSpec>
  edges: EdgeSpec<NoInfer<Name>>[]
}

/** Has the type checker look at a workflow, the names in its edges included. Expressions are left to the compiler. */
export const defineWorkflow = <Name extends string>(workflow: WorkflowSpec<Name>): WorkflowSpec<Name> => workflow
