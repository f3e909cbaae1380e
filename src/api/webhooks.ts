import { Failure } from '../base/failure.ts'
import { own, toText } from '../base/json.ts'
import { parseRunId } from '../conversation/ids.ts'
import { schemeOf } from '../graph/webhook-schemes.ts'
import { readBytes } from '../platform/body.ts'
import type { Settings } from '../platform/settings.ts'
import { checkProof, withoutSecret } from '../protocols/webhook.ts'
import type { Tenancy } from '../tenant/tenancy.ts'
import { fire, loadTrigger } from '../tenant/triggers.ts'
import { noContent } from './route.ts'
import { parseDelivery } from './webhook-body.ts'

const PROBE_BYTES = 256

const plainText = (text: string) =>
  new Response(text, { headers: { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' } })

async function findWebhook(name: string, settings: Settings, tenancy: Tenancy) {
  // The sender has no key, so it is told nothing of what exists. An unknown tenant is not even looked up.
  const unknown = new Failure('trigger_not_found', 'no such webhook')
  const { tenant } = tenancy
  const isKnown =
    own(settings.secrets, tenant) ||
    (settings.dev && tenant === 'local') ||
    [...(settings.apiKeys?.values() ?? [])].some((grant) => grant.tenant === tenant)
  if (!isKnown) throw unknown
  const trigger = await loadTrigger(tenancy, name).catch((thrown) => {
    throw thrown instanceof Failure ? unknown : thrown
  })
  if (!trigger.webhook) throw unknown
  return { trigger, webhook: trigger.webhook }
}

export async function receiveWebhook(
  request: Request,
  name: string,
  settings: Settings,
  tenancy: Tenancy,
): Promise<Response> {
  const { trigger, webhook } = await findWebhook(name, settings, tenancy)
  const scheme = schemeOf(webhook)
  const bytes = await readBytes(request, 'the request body')
  if (scheme.probe?.test(bytes.toString('latin1', 0, PROBE_BYTES))) return plainText('')

  const { tenant } = tenancy
  const secret = own(own(settings.secrets, tenant), webhook.secret) ?? ''
  if (secret === '')
    console.warn({ message: 'a webhook was refused because its secret is not in SECRETS', tenant, trigger: name })
  const headers = Object.fromEntries(request.headers)
  const query = Object.fromEntries(new URL(request.url).searchParams)
  const proof = scheme.proof(headers, webhook.header)
  const defaultId = checkProof(proof, secret, { headers, query, body: bytes })
  if (defaultId === undefined) {
    const fault =
      proof.type === 'token' ? 'the token is missing or wrong' : 'the signature is missing, wrong or too old'
    throw new Failure('invalid_signature', fault)
  }

  const body = await parseDelivery(bytes, headers['content-type'])
  const challenge = scheme.challenge?.(body)
  if (challenge !== undefined) return plainText(toText(challenge))

  const scope = withoutSecret(proof, secret, { headers, query, body })
  const delivered = await fire(tenancy, trigger, scope, toText(scheme.idOf(headers, body) || defaultId))
  const run = delivered && 'run' in delivered ? delivered.run : undefined
  const receipt = run && { id: run.id, conversation_id: parseRunId(run.id).conversation, status: run.status }
  if (scheme.takesBody) return receipt && scheme.takesBody(body) ? Response.json(receipt) : plainText('')
  return receipt ? Response.json(receipt, { status: 202 }) : noContent()
}
