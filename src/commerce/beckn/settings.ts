import * as z from 'zod'
import { type Env, Failure, formatIssue, parseDurationMs, parseShape, Report } from '../../seam.ts'
import { rawEncryptionKey, seedOf } from './keys.ts'

const REQUIRED = [
  'BECKN_SUBSCRIBER_ID',
  'BECKN_KEY_ID',
  'BECKN_PRIVATE_KEY',
  'BECKN_BAP_URI',
  'BECKN_GATEWAY_URL',
  'BECKN_REGISTRY_URL',
]

const url = z.url({ protocol: /^https?$/, error: 'expected a URL that starts with http:// or https://' })
const base = url.transform((text) => text.replace(/\/+$/, ''))
// A setting may arrive as a number, since `wrangler.toml` allows one.
const word = z.coerce.string().trim().min(1)
const keyPart = word.regex(/^[^\s"|\\\P{ASCII}]+$/u, 'expected ASCII with no space, quote, backslash or "|"')

function decoded<T>(decode: (text: string) => T | undefined, message: string) {
  return z.coerce.string().transform((text, context) => {
    const value = decode(text.trim())
    if (value === undefined) context.addIssue({ code: 'custom', message })
    return value ?? z.NEVER
  })
}

const durationMs = (minMs: number, maxMs: number) =>
  decoded(
    (text) => [parseDurationMs(text) ?? -1].find((ms) => ms >= minMs && ms <= maxMs),
    `expected a duration such as 500ms or 5s, from ${minMs}ms to ${maxMs / 1000}s`,
  )

const encryptionKey = decoded(rawEncryptionKey, 'expected an X25519 key in base64, raw or DER')

const DOMAINS = {
  core: { mobility: 'mobility', retail: 'retail', food: 'food' },
  ondc: { mobility: 'ONDC:TRV10', retail: 'ONDC:RET10', food: 'ONDC:RET11' },
}

const network = z.object({
  BECKN_NETWORK: z.enum(['core', 'ondc']).default('core'),
  BECKN_SUBSCRIBER_ID: keyPart,
  BECKN_KEY_ID: keyPart,
  BECKN_PRIVATE_KEY: decoded(
    seedOf,
    'expected an Ed25519 key of 32 or 64 bytes in base64. "npm run beckn:keys" makes one',
  ),
  BECKN_BAP_URI: base,
  BECKN_GATEWAY_URL: base,
  BECKN_REGISTRY_URL: base,
  BECKN_CITY: word.default('std:080'),
  BECKN_COUNTRY: word.default('IND'),
  BECKN_DOMAIN_MOBILITY: word.optional(),
  BECKN_DOMAIN_RETAIL: word.optional(),
  BECKN_DOMAIN_FOOD: word.optional(),
  BECKN_VERSION: word.default('1.1.0'),
  BECKN_SEARCH_WINDOW: durationMs(1, 60_000).default(3_000),
  BECKN_TIMEOUT: durationMs(1, 60_000).default(20_000),
  BECKN_CLOCK_SKEW: durationMs(0, 300_000).default(5_000),
  BECKN_ENCRYPTION_PRIVATE_KEY: encryptionKey.optional(),
  BECKN_REGISTRY_ENCRYPTION_KEY: encryptionKey.optional(),
  BECKN_SANDBOX: z.union([z.boolean(), z.stringbool()]).default(false),
})

const ondc = z.object({
  BECKN_FINDER_FEE: word.regex(/^(100|\d\d?(\.\d\d?)?)$/, 'expected a percentage such as 3 or 1.5').default('0'),
  BECKN_TERMS_URL: url,
  BECKN_UPI_ADDRESS: word.regex(/^[^\s@]+@[^\s@]+$/, 'expected a UPI address such as shop@bank'),
  BECKN_TAX_NUMBER: word.regex(/^[\da-z]{15}$/i, 'expected a GSTIN: 15 letters and digits').optional(),
  BECKN_BANK_ACCOUNT: word.regex(/^[\da-z]+\/[\da-z]+$/i, 'expected <IFSC>/<account number>').optional(),
})

const geocoder = z.object({ BECKN_GEOCODER_URL: url.optional() })

function read<T extends z.ZodObject>(variables: T, env: Env): z.output<T> {
  const report = new Report()
  const given = Object.keys(variables.shape).map((name) => [name, env[name] === '' ? undefined : env[name]])
  const { data } = parseShape(variables, Object.fromEntries(given), report)
  if (!data) throw new Failure('invalid_settings', `A setting is wrong. ${report.errors.map(formatIssue).join('; ')}`)
  return data as z.output<T>
}

const missingFrom = (env: Env, names: string[]) => names.filter((name) => (env[name] ?? '') === '')

export type OndcSettings = ReturnType<typeof ondcSettings>

function ondcSettings(env: Env) {
  const missing = missingFrom(env, ['BECKN_TERMS_URL', 'BECKN_UPI_ADDRESS'])
  if (missing.length > 0)
    throw new Failure('invalid_settings', `A setting is missing. ONDC also needs ${missing.join(', ')}`)
  const data = read(ondc, env)
  const [bankCode = '', bankAccount = ''] = data.BECKN_BANK_ACCOUNT?.split('/') ?? []
  return {
    feePercent: data.BECKN_FINDER_FEE,
    termsUrl: data.BECKN_TERMS_URL,
    upiAddress: data.BECKN_UPI_ADDRESS,
    taxNumber: data.BECKN_TAX_NUMBER,
    bankCode,
    bankAccount,
  }
}

export type BecknSettings = ReturnType<typeof becknSettings>

/** Throws a `Failure` that names the setting at fault. `networkOf` keeps the result. */
export function becknSettings(env: Env) {
  const missing = missingFrom(env, REQUIRED)
  if (missing.length === REQUIRED.length) {
    throw new Failure(
      'beckn_not_configured',
      `no Beckn network is set. Set ${REQUIRED.join(', ')}; or use "npm start", which runs a sandbox network`,
    )
  }
  if (missing.length > 0)
    throw new Failure('invalid_settings', `A setting is missing. A Beckn network also needs ${missing.join(', ')}`)
  const data = read(network, env)
  const usual = DOMAINS[data.BECKN_NETWORK]
  return {
    /** Undefined on any other network. */
    ondc: data.BECKN_NETWORK === 'ondc' ? ondcSettings(env) : undefined,
    signer: { subscriber: data.BECKN_SUBSCRIBER_ID, keyId: data.BECKN_KEY_ID, seed: data.BECKN_PRIVATE_KEY },
    bapUri: data.BECKN_BAP_URI,
    gatewayUrl: data.BECKN_GATEWAY_URL,
    registryUrl: data.BECKN_REGISTRY_URL,
    city: data.BECKN_CITY,
    country: data.BECKN_COUNTRY,
    domains: {
      mobility: data.BECKN_DOMAIN_MOBILITY ?? usual.mobility,
      retail: data.BECKN_DOMAIN_RETAIL ?? usual.retail,
      food: data.BECKN_DOMAIN_FOOD ?? usual.food,
    },
    version: data.BECKN_VERSION,
    searchWindowMs: data.BECKN_SEARCH_WINDOW,
    timeoutMs: data.BECKN_TIMEOUT,
    skewMs: data.BECKN_CLOCK_SKEW,
    encryptionKey: data.BECKN_ENCRYPTION_PRIVATE_KEY,
    registryEncryptionKey: data.BECKN_REGISTRY_ENCRYPTION_KEY,
    sandbox: data.BECKN_SANDBOX,
  }
}

/** Read apart from the network's settings, since the geocoder also works when no network is set. */
export const geocoderUrlOf = (env: Env): string | undefined => read(geocoder, env).BECKN_GEOCODER_URL
