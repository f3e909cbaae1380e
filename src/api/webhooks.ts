import { Failure } from '../base/failure.ts'
import { type Json, own } from '../base/json.ts'
import { parseRunId } from '../conversation/ids.ts'
import { readBytes } from '../platform/body.ts'
import type { Settings } from '../platform/settings.ts'
import { verifiers } from '../protocols/webhook.ts'
import type { Tenancy } from '../tenant/tenancy.ts'
import { fire, loadTrigger } from '../tenant/triggers.ts'
import { decodeText, parseBody } from './input.ts'
import { noContent } from './route.ts'

/** GitHub can be set to send its JSON as the field `payload` of a form. */
function parseDelivery(bytes: Uint8Array): Json {
  const text = decodeText(bytes)
  return parseBody(text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text)
}

export async function receiveWebhook(
  request: Request,
  name: string,
  settings: Settings,
  tenancy: Tenancy,
): Promise<Response> {
  // The sender has no key, so it is told nothing of what exists. An unknown tenant is not even looked up.
  const unknown = new Failure('trigger_not_found', 'no such webhook')
  const { tenant } = tenancy
  const secrets = own(settings.secrets, tenant)
  const isKnown =
    secrets ||
    (settings.dev && tenant === 'local') ||
    [...(settings.apiKeys?.values() ?? [])].some((grant) => grant.tenant === tenant)
  if (!isKnown) throw unknown
  const trigger = await loadTrigger(tenancy, name).catch((thrown) => {
    throw thrown instanceof Failure ? unknown : thrown
  })
  if (!trigger.webhook) throw unknown

  const bytes = await readBytes(request, 'the request body')
  const secret = own(secrets, trigger.webhook.secret)
  if (secret === undefined)
    console.warn({ message: 'a webhook was refused because its secret is not in SECRETS', tenant, trigger: name })
  const delivery = verifiers[trigger.webhook.verify](secret ?? '', request.headers, bytes)
  if (delivery === undefined) throw new Failure('invalid_signature', 'the signature is missing, wrong or too old')

  const scope = {
    body: parseDelivery(bytes),
    headers: Object.fromEntries(request.headers),
    query: Object.fromEntries(new URL(request.url).searchParams),
  }
  const delivered = await fire(tenancy, trigger, scope, delivery)
  if (!delivered || 'stream' in delivered) return noContent()
  const { id, status } = delivered.run
  return Response.json({ id, conversation_id: parseRunId(id).conversation, status }, { status: 202 })
}
