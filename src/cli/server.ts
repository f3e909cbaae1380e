import { formatIssue } from '../base/issue.ts'
import { type Client, createClient, RondoError } from '../client/index.ts'
import { EXIT, misuse, Stop, shellWord } from './terminal.ts'

export const DEFAULT_URL = 'http://127.0.0.1:8787'

export interface ServerOptions {
  url: string
  apiKey?: string
  json?: boolean
}

function unreachable(url: string, thrown: unknown): Stop {
  const cause = thrown instanceof Error && thrown.cause instanceof Error ? thrown.cause : undefined
  const reason = cause ? ` (${'code' in cause ? cause.code : cause.message})` : ''
  const message = `no server answers at ${url}${reason}. Start one with \`rondo dev\`, or set --url or RONDO_URL`
  return new Stop(EXIT.unreachable, 'unreachable', message)
}

export function connect({ url: given, apiKey: key }: ServerOptions): Client {
  const url = given || DEFAULT_URL
  const apiKey = key?.trim()
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url))
    throw misuse(`--url or RONDO_URL must look like ${DEFAULT_URL}, without a user or a query`)
  if (apiKey && !/^[ -~]+$/.test(apiKey)) throw misuse('the API key has characters that no key can have')
  return createClient({
    url,
    apiKey,
    retries: 2,
    exactIntegers: true,
    async fetch(target, init) {
      const response = await fetch(target, init).catch((thrown) => {
        throw unreachable(url, thrown)
      })
      if (!response.ok || !response.headers.get('content-type')?.includes('html')) return response
      await response.body?.cancel()
      throw new Stop(EXIT.unreachable, 'unreachable', `${url} answers with a web page, and not as Rondo's API does`)
    },
  })
}

/** A command for the user to type next, aimed at the same server. */
export function nextCommand({ url }: ServerOptions, ...words: string[]): string {
  const target = url === (process.env.RONDO_URL ?? DEFAULT_URL) ? [] : ['--url', url]
  return ['rondo', ...words, ...target].map(shellWord).join(' ')
}

export function explainRefusal({ code, message, problem }: RondoError): string {
  const more = (problem.errors ?? []).map(formatIssue).filter((issue) => !message.includes(issue))
  const hint = code === 'unauthorized' ? ['Give a key with --api-key or RONDO_API_KEY'] : []
  return [message, ...more, ...hint].join('\n  ')
}

export const isRefusal = (thrown: unknown, ...codes: string[]): thrown is RondoError =>
  thrown instanceof RondoError && codes.includes(thrown.code)
