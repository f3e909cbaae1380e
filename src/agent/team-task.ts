import { type JsonObject, own } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize } from '../base/size.ts'
import { bodyOf, scopeOf, sourceAt, stepOf, visitOf } from '../engine/context.ts'
import { type Message, type ModelReply, type ModelRequest, SERVICES } from '../engine/dialogue.ts'
import type { EventData } from '../engine/events.ts'
import type { Behaviour, Machine } from '../engine/machine.ts'
import { assistantMessage, textOf, userMessage } from '../engine/parts.ts'
import type { Team } from '../engine/records.ts'
import { callService } from '../engine/tasks/services.ts'
import { windowOf } from './config.ts'
import { clip, joinClipped, maxTaskBytes } from './history.ts'
import { roster, transcriptOf, turnAsText } from './team-view.ts'
import { failAgent } from './tool-effects.ts'

const MAX_ASKS = 3

function stopReason(m: Machine, team: Team, transcript: JsonObject[]): string | undefined {
  const { until, turns, maxTurns } = bodyOf(m, team, 'team')
  const last = team.turns.at(-1)
  if (!last) return undefined
  const scope = { ...scopeOf(m, team), transcript, message: transcript.at(-1) }
  if (until && m.test(until, scope, [...stepOf(m, visitOf(m, team)).path, 'until'])) return 'until'
  if (turns === 'handoff' && !last.handoff) return 'done'
  return team.turns.length >= maxTurns ? 'max_turns' : undefined
}

/** The member who speaks next and why, or undefined if the selector model has to be asked first. */
function nextSpeaker(m: Machine, team: Team): { member?: string; by: EventData['team.speaker']['by'] } | undefined {
  const { members, turns, fallback } = bodyOf(m, team, 'team')
  const names = [...members.keys()]
  const handoff = team.turns.at(-1)?.handoff
  if (handoff) return { member: handoff, by: 'handoff' }
  if (turns !== 'selector' || names.length === 1)
    return { member: names[team.turns.length % names.length], by: 'order' }
  if (team.chosen) return { member: team.chosen, by: 'selector' }
  return team.misses.length >= MAX_ASKS ? { member: fallback, by: 'default' } : undefined
}

function selectorRequest(m: Machine, team: Team): ModelRequest {
  const names = [...bodyOf(m, team, 'team').members.keys()].join(', ')
  const room = maxTaskBytes(windowOf(m, team.model))
  const record = joinClipped(
    team.turns.map(({ member, messages }) => turnAsText(member, messages)),
    room / 2,
  )
  const corrections = team.misses.flatMap((text): Message[] => [
    assistantMessage(text),
    userMessage(`That does not name exactly one member. Answer with one of: ${names}.`),
  ])
  return {
    system: `You choose who in this team speaks next:\n${roster(m, team)}\nAnswer with that member's name and nothing else.`,
    messages: [
      userMessage(
        `Goal: ${clip(team.goal, room / 2)}\n\nSo far:\n${record || 'Nobody has spoken.'}\n\nWho is next: ${names}?`,
      ),
      ...corrections,
    ],
    quiet: true,
  }
}

/** The one member that an answer names as a whole word. */
function namedIn(text: string, names: Iterable<string>): string | undefined {
  const words = new Set(text.toLowerCase().match(/[\w-]+/g))
  const [only, ...others] = [...names].filter((name) => words.has(name))
  return others.length === 0 ? only : undefined
}

export const team: Behaviour<Team> = {
  step(m, team) {
    if (m.children(team).size > 0) return
    const { timeoutMs, model } = team
    const transcript = transcriptOf(team)
    const stop_reason = stopReason(m, team, transcript)
    if (stop_reason)
      return m.finish(team, {
        output: { text: team.turns.findLast(({ text }) => text)?.text ?? '', transcript, stop_reason },
      })
    checkSize(team.turns, "the team's turns", LIMITS.runBytes)

    const { member, by } = nextSpeaker(m, team) ?? {}
    if (member === undefined || by === undefined)
      return callService(m, team, { protocol: SERVICES.model, purpose: 'selector', model, timeoutMs })
    m.emit('team.speaker', { member, by, turn: team.turns.length + 1, rejected: team.misses }, sourceAt(m, team))
    m.update(team, { chosen: undefined, misses: [] })
    const compaction = own(team.compactions, member) ?? { cut: 0 }
    m.spawn({ kind: 'agent', parent: team.id, member, timeoutMs, model, messages: [], compaction, spent: 0, misses: 0 })
  },

  inputOf: (m, team) => selectorRequest(m, team),

  onChild(m, team, child, outcome) {
    if ('error' in outcome) return failAgent(m, team, outcome.error)
    if (child.kind === 'agent') {
      const { member = '', messages, compaction, result } = child
      const turn = { member, messages, text: result?.text ?? '', ...(result?.handoff && { handoff: result.handoff }) }
      m.update(team, { turns: [...team.turns, turn], compactions: { ...team.compactions, [member]: compaction } })
    } else {
      const text = textOf(outcome.output as ModelReply)
      const chosen = namedIn(text, bodyOf(m, team, 'team').members.keys())
      m.update(team, chosen ? { chosen } : { misses: [...team.misses, clip(text, 200) || '(nothing)'] })
    }
    m.wake(team)
  },
}
