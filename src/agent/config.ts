import { bodyOf, roleOf } from '../engine/context.ts'
import type { Message, Stage } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { textOf } from '../engine/parts.ts'
import type { Agent } from '../engine/records.ts'
import { suppliedChatOf } from '../engine/supplied-chat.ts'
import { type ModelOptions, mergeOptions } from '../graph/model-options.ts'
import type { RoleAssignment } from '../graph/plan.ts'
import type { Role } from '../graph/role.ts'
import type { Schema } from '../graph/schema.ts'
import { stageAfter } from './history.ts'
import { historyOf } from './team-view.ts'
import { HANDOFF, type Tool, toolsOf } from './tools.ts'

/** An agent's role, tools and limits, worked out from its record and the plan. None of it is stored. */
export interface AgentConfig {
  role: Role
  assignment: RoleAssignment
  schema?: Schema
  budget: number
  tools: Map<string, Tool>
  /** The members that it may hand off to. */
  others: string[]
  /** Its failover list, if it is not the default one. */
  model?: string
  modelOptions: ModelOptions
  /** The context window of the model that is tried first. */
  contextTokens: number
}

export const windowOf = (m: Machine, choice: string | undefined): number =>
  m.environment.modelFacts(m.environment.models(choice)[0]).contextTokens

export function configOf(m: Machine, agent: Agent): AgentConfig {
  const body = bodyOf(m, agent, 'agent', 'team')
  const assignment = body.type === 'agent' ? body.assignment : (body.members.get(agent.member ?? '') as RoleAssignment)
  const role = roleOf(m, assignment.role)
  const usesHandoff = body.type === 'team' && body.turns === 'handoff'
  const tools = toolsOf(m, role, assignment, agent.discovered)
  // Providers refuse two tools of one name.
  if (usesHandoff) tools.delete(HANDOFF)
  const model = assignment.model ?? agent.model ?? role.model
  const supplied = suppliedChatOf(m, agent)
  return {
    model,
    modelOptions: mergeOptions(role.modelOptions, assignment.modelOptions, supplied?.model_options),
    contextTokens: Math.min(windowOf(m, model), agent.contextTokens ?? Number.POSITIVE_INFINITY),
    role,
    assignment,
    schema: body.type === 'agent' ? body.schema : undefined,
    budget: supplied?.may_call_tools === false ? 0 : (assignment.toolBudget ?? role.toolBudget),
    tools,
    others: usesHandoff ? [...body.members.keys()].filter((name) => name !== agent.member) : [],
  }
}

export const isOutOfBudget = (agent: Agent, { budget }: AgentConfig): boolean => budget > 0 && agent.spent >= budget

/** What came before the agent's own messages: the conversation's chat, its caller's, or the team's turns. */
export function priorMessagesOf(m: Machine, agent: Agent): Message[] {
  if (agent.chat) return m.environment.chatMessages(agent.chat.from, agent.chat.to)
  if (agent.member !== undefined) return historyOf(m.get(agent.parent, 'team'), agent.member)
  return suppliedChatOf(m, agent)?.history ?? []
}

/** Where the message with the agent's task stands among the prior messages and its own. */
export const taskIndexOf = (m: Machine, agent: Agent): number =>
  agent.chat ? agent.chat.to - agent.chat.from : (suppliedChatOf(m, agent)?.history.length ?? 0)

/** The text of the agent's task, which stays in every request even after compaction. */
export function taskOf(m: Machine, agent: Agent): string {
  const [first] = agent.messages
  return agent.member === undefined ? (first?.role === 'user' ? textOf(first) : '') : m.get(agent.parent, 'team').goal
}

export const stageOf = (agent: Agent): Stage => agent.messages.reduce(stageAfter, agent.chat?.stage ?? 'exploring')
