import type { ModelOptions } from '../graph/model-options.ts'
import { ownerOf } from './context.ts'
import type { Message } from './dialogue.ts'
import type { Machine } from './machine.ts'
import { ROOT, type Task } from './records.ts'

/** The key of a completion's own workflow in its bundle. No published workflow can have it. */
export const COMPLETION_WORKFLOW = 'rondo.completion'

/**
 * The input of a completion: a turn whose caller supplies the chat so far. It reads and writes neither the
 * conversation's messages nor memory. As a run's input, this is part of the stored format.
 */
export type SuppliedChat = {
  role: string
  text: string
  /** The messages before `text`. */
  history: Message[]
  /** They follow the role's own. */
  instructions: string
  model_options: ModelOptions
  may_call_tools: boolean
}

/** Undefined unless the task is part of a completion's own turn, and not of a workflow that the turn has called. */
export const suppliedChatOf = (m: Machine, task: Task): SuppliedChat | undefined =>
  m.plan.name === COMPLETION_WORKFLOW && ownerOf(m, task).id === ROOT ? (m.header.input as SuppliedChat) : undefined
