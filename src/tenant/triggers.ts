import { Failure } from '../base/failure.ts'
import { isNumber } from '../base/integers.ts'
import { isObject, type Json, toText } from '../base/json.ts'
import { type RunRequest, runRequest } from '../conversation/client.ts'
import type { FireTrigger } from '../conversation/event-triggers.ts'
import type { Delivered } from '../conversation/service.ts'
import type { Cause } from '../conversation/storage/meta.ts'
import { loadStored } from '../graph/compile.ts'
import { asLabels } from '../graph/labels.ts'
import { validate } from '../graph/shape.ts'
import { evaluate, type Scope } from '../graph/template.ts'
import { buildTrigger, type Trigger } from '../graph/trigger.ts'
import { sha256 } from '../platform/hash.ts'
import type { Tenancy } from './tenancy.ts'

export async function loadTrigger({ catalog }: Tenancy, name: string): Promise<Trigger> {
  const { version } = await catalog.listing('triggers', name)
  return loadStored('trigger', await catalog.definition('triggers', name, version), buildTrigger)
}

/** Turns numeric ids into text, since an expression may give a number, such as that of a pull request. */
function withTextIds(request: Json): Json {
  if (!isObject(request)) return request
  const ids = ['conversation_id', 'user_id', 'key'].filter((key) => isNumber(request[key]))
  const debounce = request.debounce && { debounce: withTextIds(request.debounce) }
  return {
    ...request,
    ...Object.fromEntries(ids.map((key) => [key, toText(request[key] ?? '')])),
    ...(isObject(debounce) && debounce),
    ...(request.labels && { labels: asLabels(request.labels) }),
  }
}

/** Starts a trigger's run, once for each `delivery` id. Returns undefined if the trigger's `if` is false. */
export async function fire(
  { conversations }: Tenancy,
  trigger: Trigger,
  scope: Scope,
  delivery: string,
  cause?: () => Cause,
): Promise<Delivered | undefined> {
  const holds = trigger.test ? evaluate(trigger.test, scope) : true
  if (typeof holds !== 'boolean') throw new Failure('expression_error', 'if: a condition must give true or false')
  if (!holds) return undefined
  const request = validate(runRequest, withTextIds(evaluate(trigger.request, scope)))
  const key = { key: sha256(`trigger/${trigger.name}/${delivery}`), fingerprint: '' }
  const start = (given: RunRequest) => conversations.start(given, key, { waitMs: 0 }, cause?.())
  return start(request).catch((thrown) => {
    // An end user has taken the conversation's id. Only a webhook has a sender to tell, and the others must not be silenced.
    if (trigger.webhook || !(thrown instanceof Failure && thrown.error.code === 'conversation_owned')) throw thrown
    return start({ ...request, conversation_id: undefined, debounce: undefined })
  })
}

export async function fireOnEvent(
  tenancy: Tenancy,
  { trigger: name, event, run, cause }: Parameters<FireTrigger>[0],
): Promise<void> {
  let trigger = await loadTrigger(tenancy, name)
  if (trigger.on !== event.type) {
    // The tenant has just said that it is, so this isolate's copy of the names is stale, or the trigger has changed since.
    await tenancy.catalog.names(true)
    trigger = await loadTrigger(tenancy, name)
  }
  if (trigger.on === event.type)
    await fire(tenancy, trigger, { event: event as Json, run }, `${event.run_id}/${event.seq}`, cause)
}
