import type { RunError } from '../../base/failure.ts'
import type { Json, JsonObject } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { checkSize } from '../../base/size.ts'
import { reachesAnotherRun } from '../../graph/plan.ts'
import { saysUnknown } from '../call-ending.ts'
import { registerCompensation } from '../compensation.ts'
import { scopeOf, sourceOf, stepOf, viewOf, workflowOf } from '../context.ts'
import type { EventData } from '../events.ts'
import type { Machine } from '../machine.ts'
import type { Slice, Success, Verdict, View, Visit, Write } from '../records.ts'
import { publicTokens } from '../usage.ts'
import { applyWrites } from '../view.ts'
import { checkRoom } from './branches.ts'

const BYTES_PER_WORK = 1_000

function newWrite(m: Machine, slice: Slice, key: string, value?: Json): Write {
  const bytes = value === undefined ? 0 : checkSize(value, `${slice}.${key}`, LIMITS.runBytes)
  m.work += bytes / BYTES_PER_WORK
  return { id: m.newId(), slice, key, value, bytes }
}

function governanceWrite(m: Machine, visit: Visit, verdict: Verdict | undefined, error: RunError | undefined): Write {
  return newWrite(m, 'governance', visit.name, {
    ...(verdict ?? { score: null, passed: !error, checks: [] }),
    error: error ?? null,
  })
}

/**
 * Ends a visit with an output, and applies its `reset` and `set`, all or nothing. `handled` is the error that
 * `on_failure` recovered from, if any.
 */
export function complete(
  m: Machine,
  visit: Visit,
  { output, writes: inner = [] }: Success,
  verdict?: Verdict,
  handled?: RunError,
): void {
  const step = stepOf(m, visit)
  const { channels } = workflowOf(m, visit)
  const parent = m.task(visit.parent)
  const branch = parent?.kind === 'branch' ? parent : undefined
  const bytes = checkSize(output, `the output of "${visit.name}"`)
  m.work += bytes / BYTES_PER_WORK

  const first = [...inner]
  for (const name of step.reset) {
    for (const slice of channels.has(name) ? (['state'] as const) : (['outputs', 'governance', 'memory'] as const))
      first.push(newWrite(m, slice, name))
  }
  if (branch) first.push({ id: m.newId(), slice: 'outputs', key: visit.name, value: output, bytes })
  if (branch && (step.governance || step.recovery.length > 0)) first.push(governanceWrite(m, visit, verdict, handled))
  if (branch && visit.recalled) first.push(newWrite(m, 'memory', visit.name, visit.recalled))
  const before = applyWrites(m, viewOf(m, visit), first, channels)

  // After a successful retry, `set` and `compensate` do not see the earlier attempt's `error`.
  const settled = handled || !visit.error ? visit : { ...visit, error: undefined }
  const scopeIn = (view: View) => ({ ...scopeOf(m, settled, view), output })
  const update: JsonObject = {}
  const scope = step.set.length > 0 ? scopeIn(before) : {}
  const updates = step.set.map(([channel, template]) => {
    update[channel] = m.evaluate(template, scope)
    return newWrite(m, 'state', channel, update[channel])
  })
  const after = applyWrites(m, before, updates, channels)
  const writes = first.concat(updates)
  const kept = step.keep ? m.evaluate(step.keep, scopeIn(after)) : output
  if (step.keep) checkSize(kept, `what "${visit.name}" keeps`)
  if (branch) {
    checkRoom(m, branch, writes)
    m.views.set(branch, after)
  }

  const wasRefused =
    handled !== undefined && (step.body.type === 'compute' || reachesAnotherRun(step.body)) && !visit.effect
  if (step.compensate && !visit.inherited && !wasRefused) registerCompensation(m, visit, scopeIn(after))
  m.header.restarts = 0
  const { tokens, firstTokenMs, startedAt = m.now } = visit
  const data: EventData['node.completed'] = { output, update, duration: m.now - startedAt, bytes }
  if (tokens) {
    data.tokens = publicTokens(tokens)
    data.first_token_ms = firstTokenMs ?? null
  }
  if (handled) data.error = handled
  m.emit('node.completed', data, sourceOf(visit))
  m.finish(visit, { output: kept, writes, handled })
}

/** Ends a failed visit with a `goto`. The node's output is removed, even one from an earlier pass of a loop. */
export function jump(m: Machine, visit: Visit, to: string, error: RunError): void {
  const branch = m.get(visit.parent, 'branch')
  const writes = [newWrite(m, 'outputs', visit.name), governanceWrite(m, visit, undefined, error)]
  m.views.set(branch, applyWrites(m, viewOf(m, visit), writes, workflowOf(m, visit).channels))
  registerCompensationIfAffected(m, visit)
  m.finish(visit, { output: null, writes, handled: error, jump: to })
}

/** The side effect that a visit, or its running fallback, has had or may have had. */
function effectOf(m: Machine, visit: Visit): Visit['effect'] {
  if (visit.effect) return visit.effect
  for (const child of m.children(visit)) {
    if (child.kind === 'visit') return effectOf(m, child)
    if (child.kind === 'call' && child.answered) return child.answered
    if (child.kind === 'call' && child.cut && child.index === undefined && !child.purpose) return { output: null }
  }
  return undefined
}

/** A visit that did not complete is still compensated if it had, or may have had, an effect. */
export function registerCompensationIfAffected(m: Machine, visit: Visit, cause?: RunError): void {
  if (!stepOf(m, visit).compensate) return
  const effect = effectOf(m, visit) ?? (cause && saysUnknown(cause) ? { output: null } : undefined)
  if (effect) registerCompensation(m, visit, { ...scopeOf(m, visit), output: effect.output })
}
