import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { yaml } from '@codemirror/lang-yaml'
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { type Diagnostic, lintGutter } from '@codemirror/lint'
import type { Text } from '@codemirror/state'
import { EditorView, keymap, lineNumbers } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import type { Issue } from '../../base/issue.ts'
import type { Finding } from './validation.ts'

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--info)' },
  { tag: tags.string, color: 'var(--ok)' },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: 'var(--warn)' },
  { tag: [tags.comment, tags.punctuation], color: 'var(--muted)' },
])

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '12.5px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
  // Wrapped lines are indented, so that they do not look like top-level YAML keys.
  '.cm-line': { paddingLeft: 'calc(10ch + 6px)', textIndent: '-10ch' },
  '.cm-content': { caretColor: 'var(--text)' },
  '.cm-gutters': { background: 'var(--surface-2)', color: 'var(--muted)', border: 'none' },
  '.cm-tooltip': { background: 'var(--surface)', border: '1px solid var(--border-strong)', maxWidth: '60ch' },
  // The library draws these with data: images, which a strict content security policy may refuse.
  '.cm-lintRange': { backgroundImage: 'none', textDecoration: 'underline wavy var(--warn)' },
  '.cm-lintRange-error': { textDecorationColor: 'var(--danger)' },
  '.cm-lint-marker': { content: 'normal', borderRadius: '50%', background: 'var(--warn)', scale: '0.7' },
  '.cm-lint-marker-error': { background: 'var(--danger)' },
})

// Typing over coloured text makes Chromium write a style attribute, which the content security policy refuses.
const replaceSelectionOnInput = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || data === null || view.state.selection.main.empty) return false
    view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true })
    return true
  },
})

// Tab is left alone, so that the keyboard can leave the editor.
export const setup = [
  lintGutter(),
  lineNumbers(),
  history(),
  bracketMatching(),
  yaml(),
  syntaxHighlighting(colours),
  keymap.of([...defaultKeymap, ...historyKeymap]),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'Workflow source', tabindex: '0' }),
  replaceSelectionOnInput,
  theme,
]

const SUBJECT = /^([\w-]+: +)?("[^"]*"|'[^']*'|[^\s,:[\]{}]+)|^./
const FIELD = /^\w+|^./

/** The text to underline for an issue: a field in an expression, a word, or a key and its value if the value is simple. */
export function rangeOf(doc: Text, { line = 1, column = 1 }: Issue) {
  const row = doc.line(Math.min(Math.max(line, 1), doc.lines))
  const from = Math.min(row.from + Math.max(column - 1, 0), row.to)
  const isField = row.text[from - row.from - 1] === '.'
  const word = (isField ? FIELD : SUBJECT).exec(doc.sliceString(from, row.to))?.[0] ?? ''
  return { from, to: from + word.length }
}

export function diagnosticsOf(doc: Text, findings: Finding[]): Diagnostic[] {
  return findings.map((finding) => ({ ...rangeOf(doc, finding), severity: finding.severity, message: finding.message }))
}
