import type { Machine } from '../engine/machine.ts'
import type { Wait } from '../engine/records.ts'
import { describe, requestId } from '../engine/tasks/waits.ts'
import type { Summary } from './storage/meta.ts'

// What a run waits for, as far as the conversation's chat needs to know. It is kept in the run's summary, so that no turn
// has to read another run's journal.

const MAX_RUNS = 5
const MAX_OTHER_WAITS = 3
// The first so many requests of a run are looked at for those. A wide map may have thousands.
const LOOKED_AT = 20

const isForChat = (wait: Wait) => wait.kind === 'question' && !Array.isArray(wait.by)

/** The prompt of a request to others is left out, since it is not for the user to read. */
function inWords(m: Machine, wait: Wait): string {
  const { node, signals, tool } = describe(m, wait)
  if (wait.kind === 'sleep') return `the time ${new Date(wait.until).toISOString()}`
  if (wait.kind === 'listen') return `the signal ${signals?.join(' or ')}`.slice(0, 200)
  return `a decision by staff on ${tool ? `the call to ${tool.name}` : `its step ${node}`}, which the user cannot make`
}

export function waitsOf(m: Machine): Pick<Summary, 'questions' | 'waitsFor'> {
  if (m.requests.size === 0 && m.header.status !== 'waiting') return { questions: [] }
  const firstTwo = (by: 'user' | undefined) =>
    m
      .all('question')
      .values()
      .filter((each) => each.request !== undefined && each.by === by)
      .take(2)
  const questions = [...firstTwo('user'), ...firstTwo(undefined)].map(({ request = 0, prompt, by }) => ({
    id: requestId(request),
    prompt: prompt.slice(0, 500),
    ...(by && { forUser: true }),
  }))
  const others = m.requests
    .values()
    .take(LOOKED_AT)
    .filter((wait) => !isForChat(wait))
  const waitsFor = [...new Set(others.map((wait) => inWords(m, wait)))].slice(0, MAX_OTHER_WAITS)
  if (m.header.status === 'waiting' && m.all('remote').size > 0) waitsFor.push('other runs that it has started')
  return { questions, waitsFor: waitsFor.length > 0 ? waitsFor : undefined }
}

/**
 * A line for each of the latest unfinished runs, for a chat's model. Turns that are queued behind this one are left out.
 * With `isTokens`, the user has a token, and so can neither answer nor read a request that is not `by: user`.
 */
export function describeUnfinished(runs: Summary[], isTokens: boolean): string[] {
  const begun = runs.filter(({ status }) => status !== 'queued').slice(-MAX_RUNS)
  return begun.map(({ workflow, status, questions = [], waitsFor = [] }) => {
    const subject = workflow === 'chat' ? 'An earlier turn' : `A run of ${workflow}`
    const asked = questions.map(({ prompt, forUser }) =>
      forUser || !isTokens
        ? `the user's plain answer to: ${prompt}`
        : 'a decision by staff, which the user cannot make',
    )
    const waits = [...new Set(asked), ...waitsFor]
    return waits.length > 0 ? `${subject} waits for ${waits.join('; and for ')}` : `${subject} is ${status}`
  })
}
