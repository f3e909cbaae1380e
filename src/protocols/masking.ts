import { own } from '../base/json.ts'
import type { Settings } from '../platform/settings.ts'
import { Secrets } from './secrets.ts'

// A run that a `request.opened` triggered has an `answer_url` in its input, and may have encoded or escaped it.
const ANSWER_PATH = /answer(?:\\*\/|%(?:25)*2F)[\w.-]{1,64}(?:\\*\/|%(?:25)*2F)run_(?:[\w%-]|\\*\/)*/gi

/** Takes all of a tenant's secrets, and any answer link, out of text that is for a log or a trace. */
export function maskFor(settings: Settings, tenant: string): (text: string) => string {
  const available = own(settings.secrets, tenant) ?? {}
  const secrets = new Secrets(available)
  for (const name of Object.keys(available)) secrets.read(name)
  return (text) => secrets.redactMessage(text).replace(ANSWER_PATH, 'answer/[redacted]')
}
