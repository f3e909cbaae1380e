import stripJsonComments from 'strip-json-comments'
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml'
import { Failure } from '../base/failure.ts'
import { isBeyondSafe, numberFrom } from '../base/integers.ts'
import { formatPath, type Issue, type Locate, type Path, quote, type Result } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { formatCount, LIMITS } from '../base/limits.ts'
import { checkSize } from '../base/size.ts'

/** A piece of a string as it is written, and an offset into that piece. */
export type Excerpt = { text: string; offset: number }

export interface Source {
  value: Json
  /** The position of a value, or of the `excerpt` if the value's text has it. */
  locate?: (path: Path, excerpt?: Excerpt) => ReturnType<Locate>
}

type Note = (offset: number, message: string, path?: Path) => void

const QUOTE_IT = 'quote this value'
const TOO_DEEP = `the definition is nested deeper than the depth limit of ${LIMITS.jsonDepth}`
const TOO_MANY_ALIASES = `the definition has more than the limit of ${formatCount(LIMITS.aliases)} anchors and aliases`
const MAX_NOTES = 100

/** Reads YAML 1.2 or JSON text, or takes a value that is already parsed. */
export function readSource(source: string | object): Result<Source> {
  const errors: Issue[] = []
  try {
    const read = typeof source === 'string' ? readText(source, errors) : { value: source as Json }
    if (read && errors.length === 0) {
      checkSize(read.value, 'the definition', LIMITS.bodyBytes)
      return { ok: true, value: read, warnings: [] }
    }
  } catch (thrown) {
    if (!(thrown instanceof Failure || thrown instanceof RangeError)) throw thrown
    errors.push({ path: '', message: thrown instanceof Failure ? thrown.message : TOO_DEEP })
  }
  return { ok: false, errors, warnings: [] }
}

function readText(original: string, errors: Issue[]): Source | undefined {
  const text = withoutJsonComments(original.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'))
  const lineCounter = new LineCounter()
  const position = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset)
    return { line, column: col }
  }
  const note: Note = (offset, message, path = []) => {
    const issue = { path: formatPath(path), ...position(offset), message }
    if (errors.length < MAX_NOTES && errors.every(({ line }) => line !== issue.line)) errors.push(issue)
  }

  const { refusal, swallowed } = scan(text)
  if (refusal) {
    errors.push({ path: '', message: refusal })
    return undefined
  }
  // The library's own check for repeated keys takes quadratic time.
  const options = { lineCounter, schema: 'core', stringKeys: true, uniqueKeys: false, prettyErrors: false }
  const document = parseDocument(text, options)
  for (const offset of swallowed) note(offset, `YAML reads " #\${" as the start of a comment: ${QUOTE_IT}`)
  checkNodes(document, note)
  for (const [index, error] of document.errors.slice(0, MAX_NOTES).entries()) {
    const { line } = position(error.pos[0])
    const message = explain(error, text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]))
    // After one syntax error, the parser reports an unexpected token on every later line. Those are skipped.
    if (index === 0 || !/ token in YAML stream/.test(message)) note(error.pos[0], message)
  }
  if (!document.contents && errors.length === 0) note(0, 'the definition is empty')
  if (errors.length > 0) return undefined
  // Aliases share their value, so deeply repeated ones cost nothing here. The size limit refuses them later.
  return {
    value: document.toJS({ maxAliasCount: -1 }),
    locate: (path, excerpt) => position(offsetOf(document, text, path, excerpt)),
  }
}

/** Replaces the comments in JSON with spaces, which keeps positions right. YAML would read them as keys or values. */
function withoutJsonComments(text: string): string {
  if (!/^\s*[{/]/.test(text)) return text
  const stripped = stripJsonComments(text, { trailingCommas: true })
  try {
    JSON.parse(stripped)
    return stripped
  } catch {
    return text
  }
}

function explain({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'this is a second document: put each definition in a file of its own'
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP
  if (code === 'TAB_AS_INDENT') return 'YAML is indented with spaces. Replace the tabs'
  if (/(^|\s)\/[/*]/.test(line)) return 'only valid JSON can have a comment like this. In YAML, start it with #'
  if (line.startsWith('```')) return 'this is a Markdown code fence. Remove it'
  if (/[\u00a0\u2000-\u200b\u202f\u3000]/.test(line))
    return `${message}. This line has a special space: type a plain one`
  if (code === 'NON_STRING_KEY') return `a key must be text. An expression is written "\${ ... }": ${QUOTE_IT}`
  return /\$\{|\b(if|switch|score|until):/.test(line) ? `${message}: ${QUOTE_IT}` : message
}

/**
 * A cheap pass before parsing. It refuses text that would exhaust the parser, and finds each ` #${` that YAML would
 * read as a comment.
 */
function scan(text: string): { refusal?: string; swallowed: number[] } {
  const swallowed: number[] = []
  if (text.includes('\0')) return { refusal: 'the text is not UTF-8. Save the file as UTF-8', swallowed }
  let [tokens, aliases, depth, offset, inScalar] = [0, 0, 0, 0, false]
  for (const token of new Lexer().lex(text)) {
    if (++tokens > LIMITS.sourceTokens) {
      return {
        refusal: `the definition has more than the limit of ${formatCount(LIMITS.sourceTokens)} tokens`,
        swallowed,
      }
    }
    if (!inScalar) {
      if (token === '[' || token === '{') depth++
      else if (token === ']' || token === '}') depth = Math.max(0, depth - 1)
      else if (token.startsWith('#${')) swallowed.push(offset)
      else if (token[0] === '*' || token[0] === '&') aliases++
    }
    // The YAML library searches all anchors and aliases to resolve each alias, which takes quadratic time.
    if (aliases > LIMITS.aliases) return { refusal: TOO_MANY_ALIASES, swallowed }
    if (depth > LIMITS.jsonDepth) return { refusal: TOO_DEEP, swallowed }
    // The lexer marks documents, errors and scalars with control characters that are not in the text.
    inScalar = token === '\x1f'
    if (!inScalar && token !== '\x02' && token !== '\x18') offset += token.length
  }
  return { swallowed }
}

/** Refuses what YAML would otherwise drop or change silently, and gives a large integer its digits back. */
function checkNodes(document: Document, note: Note) {
  const anchors = new Set<string>()
  let complaints = 0
  visit(document, {
    Node(_, node, ancestors) {
      const complain = (message: string, at: typeof node = node) => {
        if (++complaints > MAX_NOTES) return
        const keys = ancestors.flatMap((parent, index): Path => {
          if (isSeq(parent)) return [parent.items.indexOf(ancestors[index + 1] ?? node)]
          return 'key' in parent && isScalar(parent.key) ? [String(parent.key.value)] : []
        })
        note(at.range?.[0] ?? 0, message, keys)
      }
      if (node.anchor) anchors.add(node.anchor)
      if (isAlias(node) && !anchors.has(node.source))
        complain(`YAML reads a leading "*" as an alias, and there is no such anchor before it: ${QUOTE_IT}`)
      if (node.tag) complain(`YAML reads a leading "!" as a tag and drops it: ${QUOTE_IT}`)
      if (isScalar(node) && typeof node.value === 'number') {
        if (!Number.isFinite(node.value))
          complain(`JSON cannot hold the number ${node.source?.slice(0, 40)}: ${QUOTE_IT}`)
        else if (isBeyondSafe(node.value) && node.source) node.value = numberFrom(node.source)
      }
      if (!isMap(node)) return
      const seen = new Set<unknown>()
      for (const { key } of node.items) {
        if (!isScalar(key)) continue
        if (key.value === '<<') complain('YAML 1.2 has no merge keys. Alias the whole value, or use `defaults`', key)
        if (seen.has(key.value))
          complain(`the key ${quote(String(key.value))} is given twice. Remove or rename one`, key)
        seen.add(key.value)
      }
    },
  })
}

/** The offset in the text of the value at `path`, or of its nearest ancestor that exists. */
function offsetOf(document: Document, text: string, path: Path, excerpt?: Excerpt): number {
  let node: unknown = document.contents
  let offset = document.contents?.range?.[0] ?? 0
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === part) : undefined
    node = isSeq(node) && typeof part === 'number' ? node.items[part] : pair?.value
    const marker = pair?.key ?? node
    if (!isNode(marker)) break
    offset = marker.range?.[0] ?? offset
  }
  if (!excerpt || !isScalar(node) || !node.range) return offset
  const [start, end] = node.range
  // Not the start of a longer name: `input.tag` is also in `input.tags`.
  const escaped = excerpt.text.replace(/[^\w\s]/g, '\\$&')
  const found = text.slice(start, end).search(new RegExp(`(?<!\\w)${escaped}(?!\\w)`))
  return found < 0 ? offset : start + found + excerpt.offset
}
