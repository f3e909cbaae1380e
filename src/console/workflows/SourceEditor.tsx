import { setDiagnostics } from '@codemirror/lint'
import { Transaction } from '@codemirror/state'
import { EditorView } from '@codemirror/view'
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'
import { diagnosticsOf, rangeOf, setup } from './editor-setup.ts'
import type { Finding } from './validation.ts'

interface Props {
  source: string
  findings: Finding[]
  isChecking: boolean
  onChange(source: string): void
}

const FROM_OUTSIDE = [Transaction.remote.of(true), Transaction.addToHistory.of(false)]

export function SourceEditor({ source, findings, isChecking, onChange }: Props) {
  const host = useRef<HTMLDivElement>(null)
  const [doc] = useState(source)
  const [view, setView] = useState<EditorView>()
  const report = useEffectEvent(onChange)

  useEffect(() => {
    if (!host.current) return
    // In a shadow root CodeMirror uses constructed style sheets, which the content security policy allows.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' })
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote)))
        report(state.doc.toString())
    })
    const editor = new EditorView({ doc, root, parent: root, extensions: [setup, listener] })
    setView(editor)
    return () => editor.destroy()
  }, [doc])

  // Replaces the editor's text when it changes from outside: edits were discarded, or someone else published.
  // A later effect could run after the next key press, and undo it.
  useLayoutEffect(() => {
    if (!view || view.state.doc.eq(view.state.toText(source))) return
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: source }, annotations: FROM_OUTSIDE })
  }, [view, source])

  useEffect(() => {
    view?.dispatch(setDiagnostics(view.state, diagnosticsOf(view.state.doc, findings)))
  }, [view, findings])

  function reveal(finding: Finding) {
    view?.dispatch({ selection: { anchor: rangeOf(view.state.doc, finding).from }, scrollIntoView: true })
    view?.focus()
  }

  return (
    <section className="card flush workflow-source" aria-label="Source">
      <div ref={host} className="workflow-editor" />
      <div className="workflow-findings" role="status">
        {findings.length === 0 && <p className="muted">{isChecking ? 'Checking…' : 'No problems.'}</p>}
        {findings.map((finding) => (
          <button
            key={`${finding.path} ${finding.line} ${finding.column} ${finding.message}`}
            type="button"
            className="ghost"
            onClick={() => reveal(finding)}
          >
            <strong className={`finding-${finding.severity}`}>
              {finding.severity}
              {finding.line !== undefined && `, line ${finding.line}`}
            </strong>{' '}
            {finding.path && <code>{finding.path}: </code>}
            {finding.message}
          </button>
        ))}
      </div>
    </section>
  )
}
