import type { Env } from '../platform/env.ts'
import { settingsOf } from '../platform/settings.ts'

// Shorter ones are placeholders for servers that check none, such as `ollama`.
const MIN_KEY_LENGTH = 8

/** Masks the providers' keys. A provider given to `createRondo` may read its own from any variable named like a key. */
export function redactKeys(env: Env, text: string): string {
  const variables = Object.keys(env).flatMap((name) => (/KEY|TOKEN|SECRET/i.test(name) ? env[name] : []))
  return [...variables, ...Object.values(settingsOf(env).providers).map(({ api_key }) => api_key)]
    .flatMap((key) => (typeof key === 'string' && key.trim().length >= MIN_KEY_LENGTH ? key.trim() : []))
    .sort((a, b) => b.length - a.length)
    .reduce((rest, key) => rest.replaceAll(key, '[redacted]'), text)
}
