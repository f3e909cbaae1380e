import { Failure } from '../base/failure.ts'
import { formatPath, type Path, quote } from '../base/issue.ts'
import { isObject, type Json, mapValues, toText } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { sizeOf, tooLarge } from '../base/size.ts'
import { compileProgram, type Program, type Read, type Scope } from './expression/program.ts'
import { Fault, Meter } from './expression/values.ts'

export type { Read, Scope }

/** What a template was compiled from: a value that may hold `${ }`, or one bare expression. */
export type Written = { path: Path } & ({ value: Json } | { expression: string })

/** A value of a definition with its expressions compiled. Throws a `Failure`. */
export interface Template {
  (scope: Scope, meter: Meter): Json
  /** Missing if the definition leaves the value out. */
  written?: Written
}

export function writtenAs(written: Written, template: Template): Template {
  template.written = written
  return template
}

/** The context in which a template is compiled. It is told the names that each expression reads, and any errors. */
export interface Site {
  read(path: Path, reads: Read[]): void
  error(path: Path, message: string): void
}

export const evaluate = (template: Template, scope: Scope): Json => template(scope, new Meter())

/** The index of the `}` that closes an expression, skipping braces of maps and in strings; -1 if there is none. */
function closingBrace(text: string, from: number): number {
  let depth = 0
  for (let at = from; at < text.length; at++) {
    const char = text[at]
    if (char === '{') depth++
    else if (char === '}' && depth-- === 0) return at
    else if (char === '"' || char === "'") {
      const raw = /r/i.test(text[at - 1] ?? '')
      const mark = text.startsWith(char.repeat(3), at) ? char.repeat(3) : char
      at += mark.length
      while (at < text.length && !text.startsWith(mark, at)) at += text[at] === '\\' && !raw ? 2 : 1
      at += mark.length - 1
    }
  }
  return -1
}

export type Part = string | { source: string }

/** Splits text into literals and expressions; undefined if a `${` is never closed. */
export function splitText(text: string): Part[] | undefined {
  const parts: Part[] = []
  let from = 0
  for (let open = text.indexOf('${'); open >= 0; open = text.indexOf('${', from)) {
    if (open > from && text[open - 1] === '$') {
      parts.push(text.slice(from, open), '{')
      from = open + 2
      continue
    }
    const close = closingBrace(text, open + 2)
    if (close < 0) return undefined
    parts.push(text.slice(from, open), { source: text.slice(open + 2, close).trim() })
    from = close + 1
  }
  return [...parts, text.slice(from)].filter((part) => part !== '')
}

const SYNTAX_HINTS: [sign: RegExp, hint: string][] = [
  [/^$/, 'Write an expression, or "$${" for the text itself'],
  [/\$\{/, 'Write the whole expression without "${ }" inside it'],
  [/(^|\s)(and|or|not)\s/, 'CEL writes &&, || and !'],
  [/(?<![=!<>])=(?!=)|[=!]==/, 'CEL compares with == and !='],
  [/\?\.[a-z_]|\?\?/i, 'For a key that may be missing, write a.?b.orValue(default)'],
  [/[‘’“”]/, 'Use straight quote marks'],
]

/** A hint for an expression that uses another language's syntax, such as `and` for `&&`. */
function hintFor(source: string): string {
  const code = source.slice(0, 1000).replace(/"[^"]*"|'[^']*'/g, '""')
  const [, hint] = SYNTAX_HINTS.find(([sign]) => sign.test(code)) ?? []
  return hint ? `. ${hint}` : ''
}

export function compileExpression(source: string, path: Path, site: Site): Template {
  let program: Program
  try {
    program = compileProgram(source)
  } catch (thrown) {
    if (!(thrown instanceof Fault || thrown instanceof RangeError)) throw thrown
    site.error(path, `bad expression ${quote(source)}: ${thrown.message}${hintFor(source)}`)
    return () => null
  }
  site.read(path, program.reads)
  return (scope, meter) => {
    try {
      return program.run(scope, meter)
    } catch (thrown) {
      if (thrown instanceof Failure) thrown.error.message = `${formatPath(path)}: ${thrown.message}`
      if (!(thrown instanceof Fault)) throw thrown
      throw new Failure('expression_error', `${formatPath(path)}: in ${quote(source)}: ${thrown.message}`, {
        details: { path: formatPath(path), expression: source },
      })
    }
  }
}

/** The source of an `if`, `switch` or `score`, which take an expression with or without `${ }` around it. */
export function bareSource(value: string | number | boolean): string {
  const text = String(value).trim()
  const [only, ...rest] = splitText(text) ?? []
  return typeof only === 'object' && rest.length === 0 ? only.source : text
}

export function compileBare(value: string | number | boolean, path: Path, site: Site): Template {
  const expression = bareSource(value)
  return writtenAs({ path, expression }, compileExpression(expression, path, site))
}

/** Whether a text is one expression, and so gives a value of any type. A YAML block's last line break is not text. */
export const isWhole = (parts: Part[]): boolean =>
  typeof parts[0] === 'object' && (parts.length === 1 || (parts.length === 2 && parts[1] === '\n'))

export const UNCLOSED =
  'a "${" is never closed. Add the "}" or a missing quote mark, or write "$${" for the text itself'

function compileText(text: string, path: Path, site: Site): Template {
  const parts = splitText(text)
  if (!parts) site.error(path, UNCLOSED)
  const pieces = (parts ?? []).map((part) =>
    typeof part === 'string' ? () => part : compileExpression(part.source, path, site),
  )
  if (parts && isWhole(parts) && pieces[0]) return pieces[0]
  return (scope, meter) => {
    let result = ''
    for (const piece of pieces) {
      const value = piece(scope, meter)
      const length = typeof value === 'string' ? value.length : sizeOf(value)
      if (result.length + length > LIMITS.runBytes) throw tooLarge(formatPath(path), LIMITS.runBytes)
      meter.chargeText(length)
      result += toText(value)
    }
    return result
  }
}

export function hasExpression(value: Json): boolean {
  if (typeof value === 'string') return value.includes('${')
  return typeof value === 'object' && value !== null && Object.values(value).some(hasExpression)
}

export const compileTemplate = (value: Json, path: Path, site: Site): Template =>
  writtenAs({ path, value }, compileValue(value, path, site))

function compileValue(value: Json, path: Path, site: Site): Template {
  if (!hasExpression(value)) return () => value
  if (Array.isArray(value)) {
    const items = value.map((item, index) => compileValue(item, [...path, index], site))
    return (scope, meter) => items.map((item) => item(scope, meter))
  }
  if (!isObject(value)) return compileText(String(value), path, site)
  const members = mapValues(value, (member, key) => compileValue(member, [...path, key], site))
  return (scope, meter) => mapValues(members, (member) => member(scope, meter))
}

/** A site that reports an error for any name that is not in `roots`. */
export function plainSite(roots: readonly string[], error: Site['error'], read?: Site['read']): Site {
  return {
    error,
    read(path, reads) {
      for (const { root } of reads.filter(({ root }) => !roots.includes(root))) {
        error(path, `no ${quote(root)} here. The names in scope are: ${roots.join(', ')}. Put text in quote marks.`)
      }
      read?.(path, reads)
    },
  }
}
