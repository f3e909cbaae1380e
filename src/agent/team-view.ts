import type { JsonObject } from '../base/json.ts'
import { bodyOf, roleOf } from '../engine/context.ts'
import type { Message } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { toolResultsOf, userMessage } from '../engine/parts.ts'
import type { Team } from '../engine/records.ts'
import { asLine, clip } from './history.ts'

const SHARED_RESULT_BYTES = 8_000
const GO_ON = userMessage('It is your turn again. Go on.')

export const turnAsText = (member: string, messages: Message[]): string =>
  messages
    .map((message) => (message.role === 'tool' ? clip(asLine(message), SHARED_RESULT_BYTES) : asLine(message, member)))
    .filter(Boolean)
    .join('\n')

/**
 * The team's history as one member sees it: its own turns as they were, and each other member's turn, with its tool
 * calls, as a user message.
 */
export function historyOf({ goal, turns }: Team, member: string): Message[] {
  const history: Message[] = [userMessage(goal)]
  for (const [index, turn] of turns.entries()) {
    if (turn.member !== member)
      history.push(userMessage(turnAsText(turn.member, turn.messages) || `${turn.member} said nothing.`))
    else history.push(...turn.messages, ...((turns[index + 1]?.member ?? member) === member ? [GO_ON] : []))
  }
  return history
}

export function roster(m: Machine, team: Team): string {
  const members = [...bodyOf(m, team, 'team').members]
  return members.map(([name, { role }]) => `- ${name}: ${roleOf(m, role).description ?? role}`).join('\n')
}

export function introduce(m: Machine, team: Team, member: string): string {
  const usesHandoff = bodyOf(m, team, 'team').turns === 'handoff'
  const rule = usesHandoff
    ? 'Call handoff to pass the work on. Answering without it ends the work.'
    : 'Speak only for yourself.'
  return `You are ${member}, in this team:\n${roster(m, team)}\n${rule}`
}

/** The `transcript` that the team's `until` condition and its output get. */
export function transcriptOf({ turns }: Team): JsonObject[] {
  return turns.map(({ member, text, messages, handoff }) => ({
    member,
    text,
    tools: toolResultsOf(messages).flatMap(({ ran, name }) => (ran ? name : [])),
    handoff: handoff ?? null,
  }))
}
