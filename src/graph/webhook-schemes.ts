import { isObject, type Json, own } from '../base/json.ts'

/** A delivery's headers, by lower-case name. */
export type HeaderValues = Record<string, string>

/** What a delivery offers to show that its sender knows the secret. `protocols/webhook.ts` checks it. */
export type Proof =
  /** One of `signatures` must be `label` and the hex HMAC-SHA256 of `prefix` and the body. `time` is in Unix seconds. */
  | { type: 'hmac'; signatures: string[]; label: string; prefix: string; time?: string }
  /** The headers of a Standard Webhooks delivery. */
  | { type: 'standard'; headers: HeaderValues }
  /** One of these headers or query parameters must be the secret itself. */
  | { type: 'token'; headers: string[]; query: string[] }

export interface WebhookScheme {
  /** `header` is the trigger's own choice of one, if it has made any. */
  proof(headers: HeaderValues, header?: string): Proof
  /** What a sender's retries have in common, and no two of its events. Without it, the signature is the id. */
  idOf(headers: HeaderValues, body: Json): Json | undefined
  /** Matches the start of a body that the sender posts unsigned, to see whether the URL answers. */
  probe?: RegExp
  /** The text with which to answer a signed delivery that is no event. */
  challenge?(body: Json): Json | undefined
  /** For a sender that takes no status but 200: whether the answer may have a body. */
  takesBody?(body: Json): boolean
}

const field = (body: Json, name: string) => (isObject(body) ? own(body, name) : undefined)

const TELEGRAM_HEADER = 'x-telegram-bot-api-secret-token'
const TOKEN_HEADERS = ['authorization', 'x-webhook-token', 'x-gitlab-token', TELEGRAM_HEADER]

/** The values of a trigger's `verify`. */
export const WEBHOOK_SCHEMES = {
  github: {
    proof: (headers) => ({
      type: 'hmac',
      signatures: [headers['x-hub-signature-256'] ?? ''],
      label: 'sha256=',
      prefix: '',
    }),
    idOf: (headers) => headers['x-github-delivery'],
  },

  standard: {
    proof: (headers) => ({ type: 'standard', headers }),
    idOf: (headers) => headers['webhook-id'],
  },

  // Standard Webhooks under other header names. Some Svix accounts send the standard ones.
  svix: {
    proof(headers) {
      const renamed = ['id', 'timestamp', 'signature'].map((name) => [
        `webhook-${name}`,
        headers[`svix-${name}`] ?? headers[`webhook-${name}`] ?? '',
      ])
      return { type: 'standard', headers: Object.fromEntries(renamed) }
    },
    idOf: (headers) => headers['svix-id'] ?? headers['webhook-id'],
  },

  // `t=<time>,v1=<signature>`, with a `v1` for each secret while one is being replaced.
  stripe: {
    proof(headers) {
      const parts = (headers['stripe-signature'] ?? '').split(',').map((part) => part.trim())
      const time = parts.find((part) => part.startsWith('t='))?.slice(2) ?? ''
      return { type: 'hmac', signatures: parts, label: 'v1=', prefix: `${time}.`, time }
    },
    idOf: (_, body) => field(body, 'id'),
  },

  slack: {
    proof: ({ 'x-slack-signature': signature = '', 'x-slack-request-timestamp': time = '' }) => ({
      type: 'hmac',
      signatures: [signature],
      label: 'v0=',
      prefix: `v0:${time}:`,
      time,
    }),
    // A command or a click has no `event_id`, but its `trigger_id` makes its body unlike any other's.
    idOf: (_, body) => field(body, 'event_id') ?? (field(body, 'trigger_id') && body),
    probe: /^([\w=&%.-]*&)?ssl_check=1(&|$)/,
    challenge: (body) => (field(body, 'type') === 'url_verification' ? (field(body, 'challenge') ?? '') : undefined),
    // Slack shows the answer to a command to the user, and reads that to a click as an instruction.
    takesBody: (body) => field(body, 'type') === 'event_callback',
  },

  token: {
    proof: (_, header) =>
      header === undefined
        ? { type: 'token', headers: TOKEN_HEADERS, query: ['token'] }
        : { type: 'token', headers: [header.toLowerCase()], query: [] },
    idOf: (headers, body) =>
      headers['idempotency-key'] || headers['webhook-id'] || (headers[TELEGRAM_HEADER] && field(body, 'update_id')),
  },
} satisfies Record<string, WebhookScheme>

/** A trigger's `webhook`. `secret` is the name of one of the tenant's secrets. */
export type WebhookSettings = { verify: keyof typeof WEBHOOK_SCHEMES; secret: string; header?: string }

export const schemeOf = ({ verify }: WebhookSettings): WebhookScheme => WEBHOOK_SCHEMES[verify]

export const proofTypeOf = (webhook: WebhookSettings): Proof['type'] => schemeOf(webhook).proof({}).type
