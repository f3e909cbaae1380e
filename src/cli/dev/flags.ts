import { parseArgs } from 'node:util'

const LISTS = ['var', 'env-file']
const text = { type: 'string' } as const
const OPTIONS = {
  ...Object.fromEntries([...LISTS, 'ip', 'port', 'persist-to', 'local-protocol'].map((name) => [name, text])),
  config: { ...text, short: 'c' },
  env: { ...text, short: 'e' },
  help: { type: 'boolean', short: 'h' },
} as const

/** Reads the few of Wrangler's flags that the development server acts on. A list may be written `--var a b`. */
export function readFlags(args: string[]) {
  const given = new Map<string, string[]>()
  let openList: string[] | undefined
  for (const token of parseArgs({ args, options: OPTIONS, strict: false, tokens: true }).tokens) {
    if (token.kind === 'positional') openList?.push(token.value)
    if (token.kind !== 'option') continue
    // Wrangler also takes `-e=value`, where Node counts the sign as part of the value.
    given.set(token.name, [...(given.get(token.name) ?? []), token.value?.replace(/^=/, '') ?? ''])
    openList = LISTS.includes(token.name) ? given.get(token.name) : undefined
  }
  const pairs = (given.get('var') ?? []).map((pair) => pair.split(':'))
  const vars: Record<string, string> = Object.fromEntries(pairs.map(([name, ...value]) => [name, value.join(':')]))
  return { vars, envFiles: given.get('env-file'), get: (name: string) => given.get(name)?.at(-1) }
}

// Inspector port 0 takes any free one, so that servers started together do not race for 9229.
const DEFAULTS = { '--ip': '127.0.0.1', '--port': '8787', '--inspector-port': '0' }

/** Adds the default flags that `args` lacks. Wrangler refuses a repeated flag, except `--var`, where the last wins. */
export function withDefaults(args: string[], defaults: Record<string, string> = {}): string[] {
  const given = args.map((arg) => arg.split('=')[0])
  const missing = Object.entries({ ...DEFAULTS, ...defaults }).filter(([flag]) => !given.includes(flag))
  return ['--var', 'RONDO_DEV:true', ...missing.flat(), ...args]
}

/** Changes the value of the `--port` in `args`. */
export const withPort = (args: string[], port: string): string[] =>
  args.map((arg, index) => (arg.startsWith('--port=') ? `--port=${port}` : args[index - 1] === '--port' ? port : arg))
