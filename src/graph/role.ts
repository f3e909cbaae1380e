import * as z from 'zod'
import { quote, type Report } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { catalogName, heading, modelChoice, toolBudget } from './fields.ts'
import { type ModelOptions, modelOptions } from './model-options.ts'
import type { Reference } from './reference.ts'
import { salvage } from './shape.ts'

const DEFAULT_TOOL_BUDGET = 10

export const roleSchema = z.strictObject({
  ...heading,
  instructions: z.string().min(1),
  model: modelChoice.optional(),
  model_options: modelOptions.optional(),
  tools: z.array(catalogName).optional(),
  workflows: z.array(catalogName).optional(),
  tool_budget: toolBudget.optional(),
})

export interface Role {
  name: string
  description?: string
  instructions: string
  model?: string
  modelOptions?: ModelOptions
  tools: string[]
  workflows: string[]
  toolBudget: number
  references: Reference[]
}

export function buildRole(value: Json, report: Report): Role | undefined {
  const { data } = salvage(roleSchema, value, report)
  if (!data) return undefined
  const { name, description, instructions, model, tools = [], workflows = [] } = data
  workflows.forEach((workflow, index) => {
    if (tools.includes(workflow))
      report.error(
        ['workflows', index],
        `${quote(workflow)} is also one of the tools, and a model could not tell them apart. Remove one`,
      )
  })
  return {
    name,
    description,
    instructions,
    model,
    modelOptions: data.model_options,
    tools: [...new Set(tools)],
    workflows: [...new Set(workflows)],
    toolBudget: data.tool_budget ?? DEFAULT_TOOL_BUDGET,
    references: [
      ...tools.map((tool, index): Reference => ({ kind: 'protocols', name: tool, path: ['tools', index] })),
      ...workflows.map(
        (workflow, index): Reference => ({ kind: 'workflows', name: workflow, path: ['workflows', index] }),
      ),
    ],
  }
}
