import { parseDurationMs } from '../../base/duration.ts'
import { quote } from '../../base/issue.ts'
import type { NodeDefinition, RecoveryDefinition } from '../definition.ts'
import type { Recovery, Step } from '../plan.ts'
import type { Place } from './place.ts'

const ACTIONS = ['retry', 'fallback', 'escalate', 'use', 'goto'] as const
const RETRY = { times: 3, delayMs: 500, factor: 2, maxDelayMs: 60_000 }

export interface ChainContext {
  /** The nodes that `goto` may name. Undefined for an inline node, which has no branch of its own to move. */
  targets?: ReadonlySet<string>
  /** Whether to leave out a `goto`. An `on_failure` in `defaults` also applies to nodes that cannot use its `goto`. */
  canSkip(target: string): boolean
  fallback(node: unknown, place: Place, position: number): Step
}

/** Parses one step of an `on_failure` that is written as text, such as `retry(3)`. */
function parseLink(text: string, place: Place): RecoveryDefinition[] {
  const [, word, argument] = /^([a-z][\w-]*)(?:\s*\(\s*([\w-]+)\s*\))?$/.exec(text.trim()) ?? []
  if (word === 'retry' && /^(\d{1,3}|1000)$/.test(argument ?? '0')) return [{ retry: Number(argument ?? RETRY.times) }]
  if (word === 'escalate' && !argument) return [{ escalate: true }]
  if ((word === 'goto' || word === 'fallback') && argument) return [{ [word]: argument }]
  if (word && !argument && !ACTIONS.some((action) => action === word)) return [{ fallback: word }]
  place.error(
    `cannot read ${quote(text.trim())}. Write retry(n) up to 1000, escalate, goto(node) or a protocol's name, joined by ->`,
  )
  return []
}

export function buildRecovery(chain: NodeDefinition['on_failure'], place: Place, context: ChainContext): Recovery[] {
  const written = Array.isArray(chain)
    ? chain.map((link, index) => [link, place.at(index)] as const)
    : [[chain, place] as const]
  const links = written.flatMap(([link, at]) => {
    const parsed =
      typeof link === 'string' ? link.split('->').flatMap((text) => parseLink(text, at)) : link ? [link] : []
    return parsed.map((definition) => ({ definition, at }))
  })
  const steps = links.flatMap(({ definition, at }, position) => buildLink(definition, at, position, context))
  const last = steps.findIndex((step) => (step.type === 'use' || step.type === 'goto') && !step.codes)
  const unreachable = last >= 0 ? steps[last + 1] : undefined
  if (unreachable)
    place.build.report.error(
      unreachable.path,
      `this step never runs, since the \`${steps[last]?.type}\` before it takes every error. Remove it, or give that one \`codes\``,
    )
  return steps
}

function buildLink(link: RecoveryDefinition, place: Place, position: number, context: ChainContext): Recovery[] {
  if (ACTIONS.filter((action) => link[action] !== undefined).length !== 1) {
    // An invalid action has already been reported and dropped. Do not also report it as missing.
    if (!place.build.report.hasErrorWithin(place.path))
      place.error(`a step has exactly one of ${ACTIONS.join(', ')}. List several as steps of their own`)
    return []
  }
  const common = { path: place.path, codes: link.codes }
  if (link.retry !== undefined) {
    const {
      times,
      delay,
      factor = RETRY.factor,
      max_delay,
    } = typeof link.retry === 'number' ? { times: link.retry } : link.retry
    const delayMs = parseDurationMs(delay) ?? RETRY.delayMs
    const maxDelayMs = parseDurationMs(max_delay) ?? Math.max(RETRY.maxDelayMs, delayMs)
    return [{ ...common, type: 'retry', times, delayMs, factor, maxDelayMs }]
  }
  if (link.fallback !== undefined) {
    const node = typeof link.fallback === 'string' ? { type: 'compute', protocol: link.fallback } : link.fallback
    return [{ ...common, type: 'fallback', step: context.fallback(node, place.nested('fallback'), position) }]
  }
  if (link.use !== undefined) return [{ ...common, type: 'use', value: place.at('use').template(link.use) }]
  if (link.goto === undefined) {
    const { prompt, timeout, by } = (link.escalate !== true && link.escalate) || {}
    const at = place.at('escalate')
    return [
      {
        ...common,
        type: 'escalate',
        prompt: at.at('prompt').optional(prompt),
        timeout: at.at('timeout').optional(timeout),
        by,
      },
    ]
  }
  if (context.canSkip(link.goto)) return []
  if (!context.targets) place.error('an inline node has no branch to move. Put this `goto` on the node that holds it')
  else if (link.goto !== 'end' && !context.targets.has(link.goto)) place.unknown('node', link.goto, context.targets)
  return [{ ...common, type: 'goto', node: link.goto }]
}
