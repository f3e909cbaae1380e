import { stringifyJson } from '../base/json-text.ts'

export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, unreachable: 4, interrupted: 130 } as const

/** Ends the command with a message for its user. */
export class Stop extends Error {
  readonly exitCode: number
  readonly code: string

  constructor(exitCode: number, code: string, message: string) {
    super(message)
    this.exitCode = exitCode
    this.code = code
  }
}

export const misuse = (message: string) => new Stop(EXIT.usage, 'usage', message)

// Control codes could redraw the screen, and direction overrides could make a prompt read as something else.
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

/** Spells out what a terminal would obey. JSON stays JSON, with the same value. */
export const clean = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(UNSAFE, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`)

export function oneLine(text: string, length = 100): string {
  const line = text.replace(/\s+/g, ' ').trim()
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line
}

/** A word that can be pasted into a POSIX shell. */
export const shellWord = (text: string): string =>
  /^[\w./:@=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`

const COLORS = { red: 31, green: 32, yellow: 33, dim: 2, bold: 1 }
export type Color = keyof typeof COLORS

function channel(stream: NodeJS.WriteStream) {
  const write = (text: string, color?: Color) => {
    const isColored = color && stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
    stream.write(isColored ? `\x1b[${COLORS[color]}m${clean(text)}\x1b[0m` : clean(text))
  }
  const canRedraw = () => Boolean(stream.isTTY) && process.env.TERM !== 'dumb'
  return {
    write,
    canRedraw,
    /** Replaces the unfinished line, where that is possible. */
    redraw(text: string) {
      if (canRedraw()) stream.write(`\r\x1b[K${clean(text)}`)
    },
    line: (text: string, color?: Color) => write(`${text}\n`, color),
    json: (value: unknown) => write(`${stringifyJson(value, null, 2)}\n`),
  }
}

/** Results. All that the command prints goes through here or `notes`, and so is cleaned. */
export const results = channel(process.stdout)
/** Progress, prompts and errors. */
export const notes = channel(process.stderr)

export const isWatched = (): boolean => Boolean(process.stdout.isTTY && process.stderr.isTTY)
export const canPrompt = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY)

let isPipeClosed = false
export const hasReader = (): boolean => !isPipeClosed

/** A reader such as `head` may leave early. That is no fault, and must not change the exit code. */
export function tolerateClosedPipes(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    isPipeClosed = true
  })
  process.stderr.on('error', () => undefined)
}
