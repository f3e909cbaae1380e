import { Failure, runError } from '../../base/failure.ts'
import { isObject, type Json, type JsonObject } from '../../base/json.ts'
import { DEFAULTS } from '../../base/limits.ts'
import type { Check, Governance } from '../../graph/plan.ts'
import type { Scope } from '../../graph/template.ts'
import { manifestOf, scopeOf, sourceOf, stepOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Outcome, Score, Success, Visit } from '../records.ts'
import { keyOf } from './bodies.ts'
import { accept } from './memory.ts'

/** A check that cannot give a score counts as 0 and says why, so a broken check never passes an output. */
function scoreOf({ name, weight }: Check, outcome: Outcome): Score {
  if ('error' in outcome) return { name, weight, score: 0, error: outcome.error }
  const { score, reason } = isObject(outcome.output) ? outcome.output : { score: outcome.output, reason: undefined }
  if (typeof score !== 'boolean' && !(typeof score === 'number' && score >= 0 && score <= 1)) {
    return {
      name,
      weight,
      score: 0,
      error: runError('invalid_score', `the check "${name}" must give a boolean or a number from 0 to 1`),
    }
  }
  return { name, weight, score: Number(score), ...(typeof reason === 'string' && { reason: reason.slice(0, 2_000) }) }
}

/** Earlier outputs can be large, so only a protocol whose schema asks for them gets them. */
function defaultInput(m: Machine, visit: Visit, protocol: string, scope: Scope): Json {
  const offered: JsonObject = {
    output: scope.output ?? null,
    input: visit.input ?? scope.input ?? null,
    node: visit.name,
  }
  const schema = manifestOf(m, protocol).input?.source
  const declared = isObject(schema) && isObject(schema.properties) ? schema.properties : {}
  if ('outputs' in declared)
    offered.outputs = Object.fromEntries(Object.entries(scope.outputs ?? {}).filter(([node]) => node !== visit.name))
  const isClosed = isObject(schema) && schema.additionalProperties === false
  return Object.fromEntries(Object.entries(offered).filter(([key]) => !isClosed || key in declared))
}

export function startChecks(m: Machine, visit: Visit, { checks }: Governance, pending: Success): void {
  const scope = { ...scopeOf(m, visit), output: pending.output }
  const scores = checks.map((check, index) => {
    try {
      if ('score' in check) return scoreOf(check, { output: m.evaluate(check.score, scope) })
      const { protocol } = check
      const input = check.input ? m.evaluate(check.input, scope) : defaultInput(m, visit, protocol, scope)
      m.spawn({
        kind: 'call',
        parent: visit.id,
        index,
        protocol,
        input,
        key: `${keyOf(visit)}/check${index}`,
        timeoutMs: DEFAULTS.callTimeoutMs,
      })
      return null
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown
      return scoreOf(check, { error: thrown.error })
    }
  })
  m.update(visit, { phase: 'checking', pending, scores })
  concludeChecks(m, visit)
}

export function takeScore(m: Machine, visit: Visit, index: number, outcome: Outcome): void {
  const check = stepOf(m, visit).governance?.checks[index]
  if (check) m.update(visit, { scores: visit.scores?.with(index, scoreOf(check, outcome)) })
  concludeChecks(m, visit)
}

function concludeChecks(m: Machine, visit: Visit) {
  const { governance } = stepOf(m, visit)
  const checks = visit.scores?.filter((score) => score !== null) ?? []
  if (!governance || !visit.pending || checks.length < governance.checks.length) return
  const { threshold, enforce } = governance
  const mean =
    checks.reduce((sum, { score, weight }) => sum + score * weight, 0) /
    checks.reduce((sum, { weight }) => sum + weight, 0)
  // Rounded, so that floating-point error cannot put a score just under its threshold.
  const score = Math.round(mean * 1e9) / 1e9
  const verdict = { score, passed: score >= threshold, checks }
  m.emit('governance.scored', { ...verdict, threshold, enforce }, sourceOf(visit))
  if (enforce && !verdict.passed) {
    const weak = checks
      .filter((check) => check.score < threshold)
      .map(({ name, reason, error }) => [name, reason ?? error?.message].filter(Boolean).join(': '))
    const message = `the output scored ${score}, below the threshold of ${threshold} (${weak.join('; ')})`
    throw new Failure('governance_rejected', message, { retryable: true, details: { score, threshold, checks } })
  }
  accept(m, visit, visit.pending, verdict)
}
