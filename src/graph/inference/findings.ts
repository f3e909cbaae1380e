import type { ASTNode } from '@marcbachmann/cel-js'
import { distance } from 'fastest-levenshtein'
import { formatPath, type Issue, type Path, quote, suggest } from '../../base/issue.ts'
import type { Excerpt, Source } from '../source.ts'
import type { FieldRead } from './expressions.ts'
import { type Form, lacks, type Shape } from './shapes.ts'

const MAX_WARNINGS = 200
// Finding the closest name is slow, so these two bound how often it is done, and among how many.
const MAX_SUSPECTS = 1_000
const MAX_NAMES = 1_000
const MIN_SLIP_LENGTH = 4
const MAX_EXCERPT = 200

type Suspect = FieldRead & { path: Path; source: string }
type Warning = { path: Path; message: string; excerpt?: Excerpt }

export function namesIn(shape: Shape): string[] {
  const names = new Set<string>()
  for (const form of shape) {
    for (const name of form.kind === 'map' ? form.names() : []) {
      if (names.size >= MAX_NAMES) break
      names.add(name.slice(0, 80))
    }
  }
  return [...names]
}

const letters = (name: string) => name.toLowerCase().replace(/[_-]/g, '')

/** Whether a name differs from a known one only by case, `_`, one letter, or two letters in the wrong order. */
function isSlipFor(name: string, known: string): boolean {
  if (Math.abs(name.length - known.length) > 3) return false
  const [typed, meant] = [letters(name), letters(known)]
  if (typed === meant) return true
  if (meant.length < MIN_SLIP_LENGTH || typed.replace(/\d/g, '') === meant.replace(/\d/g, '')) return false
  const at = [...typed].findIndex((letter, index) => letter !== meant[index])
  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2)
  return swapped === meant || distance(typed, meant) === 1
}

/** A read as it is written, or only its last step if it is long or not on one line. */
function excerptOf({ node, name, source }: Suspect): Excerpt {
  const text = source.slice(node.start, node.end)
  if (text.length > MAX_EXCERPT || text.includes('\n')) return { text: name.slice(0, MAX_EXCERPT), offset: 0 }
  return { text, offset: Math.max(0, node.op === 'in' ? text.indexOf(name) : text.lastIndexOf(name)) }
}

function describe(suspect: Suspect, advice: string): Warning {
  const { container, shape, name, source, path } = suspect
  const owner = source.slice(container.start, container.end)
  const subject = /^[\w.?[\]'"-]{1,80}$/.test(owner) ? `\`${owner}\`` : 'this value'
  const has = (kind: Form['kind']) => shape.some((form) => form.kind === kind)
  const other = has('list') ? 'It is a list: take an item, as in [0], or use map()' : 'It is not a map'
  const hint = name === 'length' || name === 'size' ? 'For a length, use size()' : other
  const message = `${subject} has no field ${quote(name)}. ${has('map') ? advice : hint}`
  return { path, message, excerpt: excerptOf(suspect) }
}

/** Collects the warnings about one definition's fields. A read can be judged only once all the others are known. */
export class Findings {
  readonly #warnings = new Map<string, Warning>()
  readonly #suspects = new Map<ASTNode, Suspect>()
  /** An edge or a default is checked for each node that it applies to, and a field need exist for only one. */
  readonly #cleared = new Set<ASTNode>()
  /** The fields that some expression tests for. The test may guard a read anywhere, such as in the next node. */
  readonly #tested = new Map<Form, Set<string>>()

  get isFull(): boolean {
    return this.#warnings.size >= MAX_WARNINGS
  }

  warn(warning: Warning): void {
    const key = `${formatPath(warning.path)} ${warning.message}`
    if (!this.isFull && !this.#warnings.has(key)) this.#warnings.set(key, warning)
  }

  noteRead(read: FieldRead, path: Path, source: string): void {
    const { node, shape, name, isTest } = read
    if (!lacks(shape, name)) {
      this.#cleared.add(node)
      return
    }
    if (isTest) for (const form of shape) this.#tested.set(form, (this.#tested.get(form) ?? new Set()).add(name))
    if (this.#suspects.size < MAX_SUSPECTS) this.#suspects.set(node, { ...read, path, source })
  }

  #judge(suspect: Suspect, isComplete: boolean): Warning | undefined {
    const { node, shape, name } = suspect
    if (this.#cleared.has(node)) return undefined
    const names = namesIn(shape)
    const meant = names.find((known) => isSlipFor(name, known))
    if (meant !== undefined) return describe(suspect, `Did you mean ${quote(meant)}?`)
    const mayBeMeant = shape.some((form) => form.kind === 'improvised' || this.#tested.get(form)?.has(name))
    return mayBeMeant || !isComplete ? undefined : describe(suspect, suggest(name, names))
  }

  /** Unless the check `isComplete`, a test for a field may have been missed, so only plain slips are reported. */
  issues(locate: Source['locate'], isComplete: boolean): Issue[] {
    for (const suspect of this.#suspects.values()) {
      const warning = !this.isFull && this.#judge(suspect, isComplete)
      if (warning) this.warn(warning)
    }
    return [...this.#warnings.values()]
      .map(({ path, message, excerpt }): Issue => ({ path: formatPath(path), ...locate?.(path, excerpt), message }))
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0))
  }
}
