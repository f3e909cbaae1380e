import * as z from 'zod'
import { parseDurationMs } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { formatIssue, Report } from '../base/issue.ts'
import { own } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { duration, modelChoice, parseModels } from '../graph/fields.ts'
import { parseShape } from '../graph/shape.ts'
import type { Env } from './env.ts'
import { sha256 } from './hash.ts'
import {
  baseUrl,
  contextTokens,
  type ModelEntry,
  modelsSetting,
  type NamedEndpoint,
  providersSetting,
} from './model-settings.ts'
import { type TraceSettings, traceSettingsOf, traceVariables } from './trace-settings.ts'

export type Access = { tenant: string; access: 'admin' | 'run' }

type Endpoint = { baseUrl?: string; apiKey?: string }

export interface Settings {
  /** Set by `npm start`. */
  dev: boolean
  /** By the SHA-256 of the key, so that the time a look-up takes tells nothing about any key. */
  apiKeys?: Map<string, Access>
  allowedHosts: string[]
  /** The sites whose pages may call with a token. */
  allowedOrigins: string[]
  secrets: Record<string, Record<string, string>>
  retentionMs?: number
  /** With no slash at its end. */
  publicUrl?: string
  orchestrator: string
  orchestratorTimeoutMs: number
  /** Failover lists of `provider:model`; empty if not set. */
  models: string[]
  embeddingModels: string[]
  /** The window of a model that `MODELS` gives none. */
  contextTokens: number
  modelEntries: Record<string, ModelEntry>
  providers: Record<string, NamedEndpoint>
  openai: Endpoint
  anthropic: Endpoint
  google: Endpoint
  /** Undefined if traces are off. */
  traces?: TraceSettings
}

export const tenantName = z
  .string()
  .regex(/^[\w.-]{1,64}$/, 'a tenant is named with up to 64 letters, digits, ".", "_" and "-"')

/** A setting that is a table in `wrangler.toml`, or JSON text in a secret. Errors never quote the text. */
function structured<T>(schema: z.ZodType<T>) {
  return z.preprocess((value, context) => {
    try {
      return typeof value === 'string' ? JSON.parse(value) : value
    } catch {
      context.addIssue({ code: 'custom', message: 'is not valid JSON' })
    }
  }, schema)
}

const access = z.strictObject({ tenant: tenantName, access: z.enum(['admin', 'run']) })

// One fixed message, since a key may have been written anywhere in a faulty entry.
const grant = z.custom<Access>(
  (value) => access.safeParse(value).success,
  'expected { "tenant": "<up to 64 letters, digits, ., _ and ->", "access": "admin" or "run" }',
)
const apiKey = z.string().regex(/^[!-~]([ -~]*[!-~])?$/, 'a key is printable ASCII, with no space at either end')

const host = z
  .string()
  .toLowerCase()
  .regex(
    /^(\*|(\*\.)?[a-z0-9_.-]+|\[[0-9a-f:]+\])(:(\d+|\*))?$/,
    'expected a host such as api.example.com, *.example.com or localhost:8080, with no scheme or path',
  )

export const isStandardSecret = (secret: string): boolean =>
  /^(whsec_)?(?=.)([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/.test(secret.trim())

const LONG_SECRET_LENGTH = 12

/** A short secret may well equal a number or a key by chance, so it is masked only in text. */
export const isShortSecret = (secret: string): boolean => secret.trim().length < LONG_SECRET_LENGTH

// The Worker and each class of object may have an `env` of their own, and one warning in an isolate is enough.
let hasWarned = false

function warnOfShortSecrets(secrets: Settings['secrets']) {
  const names = Object.entries(secrets).flatMap(([tenant, values]) =>
    Object.entries(values).flatMap(([name, value]) => (isShortSecret(value) ? `${tenant}.${name}` : [])),
  )
  if (hasWarned || names.length === 0) return
  hasWarned = true
  console.warn({
    message: `SECRETS has values of under ${LONG_SECRET_LENGTH} characters. These are not masked in numbers or keys, and may mask other text by chance. Use longer ones`,
    secrets: names.join(', '),
  })
}

const callbackSecret = z.string().refine(isStandardSecret, 'expected whsec_ and then base64')

const JSON_LIST = /^\s*\[\s*["\]]/
const listOf = <T>(item: z.ZodType<T>) =>
  z.preprocess(
    (value) => (typeof value === 'string' && !JSON_LIST.test(value) ? value.split(/[\s,]+/).filter(Boolean) : value),
    structured(z.array(item)),
  )

const origin = z
  .string()
  .regex(/^(\*|https?:\/\/[^\s/?#*@]+\/?)$/i, 'expected an origin such as https://shop.example.com, with no path, or *')
  .transform((text) => URL.parse(text)?.origin ?? text)

const UP_TO_TEN_MINUTES = 'expected a duration such as 30s, up to 10m'

const variables = z.object({
  RONDO_DEV: z.union([z.boolean(), z.stringbool()]).optional(),
  // As a list of pairs, so that a message gives a bad key's position and not the key.
  API_KEYS: structured(
    z
      .record(z.string(), z.unknown())
      .transform(Object.entries)
      .pipe(z.array(z.tuple([apiKey, grant]))),
  ).optional(),
  ALLOWED_HOSTS: listOf(host).optional(),
  ALLOWED_ORIGINS: listOf(origin).optional(),
  SECRETS: structured(
    z.record(tenantName, z.object({ CALLBACK_SECRET: callbackSecret.optional() }).catchall(z.string())),
  ).optional(),
  RETENTION: duration.optional(),
  PUBLIC_URL: baseUrl.refine((url) => !/[?#]/.test(url), 'expected a URL with no query or fragment').optional(),
  ORCHESTRATOR_TYPE: z.string().optional(),
  ORCHESTRATOR_TIMEOUT: z
    .string()
    .transform(parseDurationMs)
    .pipe(z.number(UP_TO_TEN_MINUTES).min(1, UP_TO_TEN_MINUTES).max(LIMITS.callTimeoutMs, UP_TO_TEN_MINUTES))
    .default(30_000),
  MODEL: modelChoice.optional(),
  EMBEDDING_MODEL: modelChoice
    .refine((models) => !/(^|,)\s*anthropic:/.test(models), 'Anthropic has no embedding models')
    .optional(),
  MODEL_CONTEXT_TOKENS: z.coerce.number().pipe(contextTokens).default(32_000),
  MODELS: structured(modelsSetting).optional(),
  PROVIDERS: structured(providersSetting).optional(),
  OPENAI_BASE_URL: baseUrl.optional(),
  OPENAI_API_KEY: z.string().trim().optional(),
  ANTHROPIC_BASE_URL: baseUrl.optional(),
  ANTHROPIC_API_KEY: z.string().trim().optional(),
  GOOGLE_BASE_URL: baseUrl.optional(),
  GOOGLE_API_KEY: z.string().trim().optional(),
})

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]']
export const isLoopback = (hostname: string): boolean => LOOPBACK.includes(hostname)

function read<T>(env: Env, schema: z.ZodType<T> & { shape: object }): T {
  const report = new Report()
  const given = Object.keys(schema.shape).map((name) => [name, env[name] === '' ? undefined : env[name]])
  const { data } = parseShape(schema, Object.fromEntries(given), report)
  if (!data) throw new Failure('invalid_settings', `A setting is wrong. ${report.errors.map(formatIssue).join('; ')}`)
  return data
}

function parse(env: Env): Settings {
  const data = read(env, variables)
  warnOfShortSecrets(data.SECRETS ?? {})
  const dev = data.RONDO_DEV ?? false
  return {
    dev,
    apiKeys: data.API_KEYS && new Map(data.API_KEYS.map(([key, granted]) => [sha256(key), granted])),
    allowedHosts: [...(data.ALLOWED_HOSTS ?? []), ...(dev ? LOOPBACK : [])],
    allowedOrigins: data.ALLOWED_ORIGINS ?? [],
    secrets: data.SECRETS ?? {},
    retentionMs: parseDurationMs(data.RETENTION),
    publicUrl: data.PUBLIC_URL?.replace(/\/+$/, ''),
    orchestrator: data.ORCHESTRATOR_TYPE ?? 'graph',
    orchestratorTimeoutMs: data.ORCHESTRATOR_TIMEOUT,
    models: parseModels(data.MODEL) ?? [],
    embeddingModels: parseModels(data.EMBEDDING_MODEL) ?? [],
    contextTokens: data.MODEL_CONTEXT_TOKENS,
    modelEntries: data.MODELS ?? {},
    providers: data.PROVIDERS ?? {},
    google: { baseUrl: data.GOOGLE_BASE_URL, apiKey: data.GOOGLE_API_KEY },
    openai: { baseUrl: data.OPENAI_BASE_URL, apiKey: data.OPENAI_API_KEY },
    anthropic: { baseUrl: data.ANTHROPIC_BASE_URL, apiKey: data.ANTHROPIC_API_KEY },
    traces: env.OTEL_EXPORTER_OTLP_ENDPOINT ? traceSettingsOf(read(env, traceVariables)) : undefined,
  }
}

const parsed = new WeakMap<Env, Settings>()

/** Throws a `Failure` that names the setting at fault. */
export function settingsOf(env: Env): Settings {
  const settings = parsed.get(env) ?? parse(env)
  parsed.set(env, settings)
  return settings
}

export const modelSettingsOf = (settings: Settings, model = ''): ModelEntry & { context_tokens: number } => ({
  context_tokens: settings.contextTokens,
  ...own(settings.modelEntries, model),
})
