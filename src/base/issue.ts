import { closest, distance } from 'fastest-levenshtein'
import { stringifyJson } from './json-text.ts'

export type Path = readonly (string | number)[]

/** A problem with some input: where it is, what is wrong and how to mend it. */
export type Issue = { path: string; line?: number; column?: number; message: string }

export type Result<T> = { ok: true; value: T; warnings: Issue[] } | { ok: false; errors: Issue[]; warnings: Issue[] }

export type Locate = (path: Path) => { line: number; column: number } | undefined

const MAX_ISSUES = 200

export function formatPath(path: Path): string {
  const parts = path.map((part) =>
    typeof part === 'string' && /^[\w$-]+$/.test(part) ? `.${part}` : `[${stringifyJson(part).slice(0, 80)}]`,
  )
  return parts.join('').replace(/^\./, '')
}

export const formatIssue = ({ path, message }: Issue): string => (path ? `${path}: ${message}` : message)

/** Quotes a user's word in a message, cut to a readable length. */
export const quote = (text: string): string => stringifyJson(text.length > 80 ? `${text.slice(0, 80)}…` : text)

/** Advice for an unknown name: the closest known name, or else a list of some known names. */
export function suggest(name: string, known: Iterable<string>): string {
  const names = [...known]
  if (names.length === 0) return 'There are none.'
  const typed = name.slice(0, 80)
  const nearest = closest(typed, names)
  const tolerance = Math.min(Math.max(2, typed.length / 3), Math.max(typed.length, nearest.length) / 2)
  if (distance(typed.toLowerCase(), nearest.toLowerCase()) <= tolerance) return `Did you mean "${nearest}"?`
  return `Use one of: ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', …' : '.'}`
}

/** Collects the problems of one document. */
export class Report {
  readonly errors: Issue[] = []
  readonly warnings: Issue[] = []
  readonly #locate: Locate | undefined
  readonly #unknown = new Set<string>()

  constructor(locate?: Locate) {
    this.#locate = locate
  }

  error(path: Path, message: string): void {
    this.#add(this.errors, path, message)
  }

  warn(path: Path, message: string): void {
    this.#add(this.warnings, path, message)
  }

  unknown(path: Path, kind: string, name: string, known: Iterable<string>): void {
    // Finding the closest name is slow, and one mistake in `defaults` or an edge is reported once for each node.
    const key = `${formatPath(path)} ${name}`
    if (this.errors.length >= MAX_ISSUES || this.#unknown.has(key)) return
    this.#unknown.add(key)
    this.error(path, `no ${kind} ${quote(name)}. ${suggest(name, known)}`)
  }

  hasErrorWithin(path: Path): boolean {
    const prefix = `${formatPath(path)}.`
    return this.errors.some((issue) => issue.path.startsWith(prefix))
  }

  result<T>(value: T | undefined): Result<T> {
    const { warnings } = this
    if (value !== undefined && this.errors.length === 0) return { ok: true, value, warnings }
    return { ok: false, errors: this.errors.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)), warnings }
  }

  #add(issues: Issue[], at: Path, message: string) {
    if (issues.length >= MAX_ISSUES) return
    const path = formatPath(at)
    if (issues.some((issue) => issue.path === path && issue.message === message)) return
    issues.push({ path, ...this.#locate?.(at), message })
  }
}
