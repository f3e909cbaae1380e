import * as z from 'zod'
import type { JsonObject } from '../base/json.ts'
import { edgeSchema, nestedEdge, nestedNode, nodeSchema, workflowSchema } from './definition.ts'
import { manifestSchema } from './manifest.ts'
import { roleSchema } from './role.ts'
import { triggerSchema } from './trigger.ts'

function describe(schema: z.ZodType): JsonObject {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === nestedNode) jsonSchema.anyOf = [{ $ref: '#/definitions/node' }]
      if (zodSchema === nestedEdge) jsonSchema.anyOf = [{ $ref: '#/definitions/edge' }]
    },
  })
  return described as JsonObject
}

const document = (title: string, schema: z.ZodType) => ({
  $schema: 'http://json-schema.org/draft-07/schema#',
  title,
  ...describe(schema),
})

/** JSON Schemas of the definition formats, for editors. The compiler checks more than these can say. */
export const editorSchemas = {
  workflow: (): JsonObject => ({
    ...document('Rondo workflow', workflowSchema),
    definitions: { node: describe(nodeSchema), edge: describe(edgeSchema) },
  }),
  protocol: (): JsonObject => document('Rondo protocol', manifestSchema),
  role: (): JsonObject => document('Rondo role', roleSchema),
  trigger: (): JsonObject => document('Rondo trigger', triggerSchema),
}
