import { useRef } from 'react'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { sizeText } from '../ui/file-info.ts'
import type { Said } from './deliver.ts'
import type { Draft, Mode } from './draft.ts'
import type { Outbox } from './outbox.ts'

interface Props {
  draft: Draft
  /** Undefined until it is known. */
  mode: Mode | undefined
  outbox: Outbox
  onSend(said: Said): void
}

const MODES: [Mode, string][] = [
  ['assistant', 'Ask the assistant'],
  ['booking', 'Book something'],
]

export function Composer({ draft, mode, outbox, onSend }: Props) {
  const { files, change, attaching } = draft
  const picker = useRef<HTMLInputElement>(null)
  const input = useRef<HTMLTextAreaElement>(null)
  const text = draft.text.trim()
  const [first] = outbox.items
  const isRepeat = first?.failure !== undefined && first.to === mode && first.text === text && files.length === 0
  // A sentence waits for the answer to the one before, or a yes could agree to a question that nobody has seen.
  const mustWait = mode === 'booking' ? first !== undefined && !isRepeat : attaching.isPending

  function submit() {
    if (!mode || mustWait || !(text || (mode === 'assistant' && files.length > 0))) return
    if (isRepeat) outbox.retry()
    else onSend(mode === 'assistant' ? { to: mode, text, files } : { to: mode, text })
    change({ text: '', ...(mode === 'assistant' && { files: [] }) })
    attaching.reset()
  }

  const attach = (chosen: FileList | null) => chosen?.length && attaching.mutate([...chosen])

  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
    >
      <div className="composer-top">
        <div className="composer-modes" role="radiogroup" aria-label="Send to">
          {MODES.map(([value, label]) => (
            <label key={value}>
              <input type="radio" name="mode" checked={mode === value} onChange={() => change({ mode: value })} />{' '}
              {label}
            </label>
          ))}
        </div>
        <button type="button" disabled={mode !== 'assistant'} onClick={() => picker.current?.click()}>
          Attach
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            attach(target.files)
            target.value = ''
          }}
        />
      </div>
      {mode === 'assistant' && (files.length > 0 || attaching.isPending) && (
        <ul className="files" aria-label="Attached">
          {files.map((file) => (
            <li key={file.id}>
              <button
                type="button"
                onClick={() => {
                  change({ files: files.filter((other) => other !== file) })
                  input.current?.focus()
                }}
              >
                <span className="sr-only">Remove</span> {file.name}{' '}
                <span className="muted small">{sizeText(file.size)}</span> <span aria-hidden>✕</span>
              </button>
            </li>
          ))}
          {attaching.isPending && <li className="muted">Uploading…</li>}
        </ul>
      )}
      <ErrorBox error={attaching.error} />
      <textarea
        ref={input}
        aria-label="Message"
        rows={2}
        value={draft.text}
        placeholder={mode === 'booking' ? 'Say what you want, or pick above' : 'Enter sends; Shift+Enter adds a line'}
        onChange={({ target }) => change({ text: target.value, mode })}
        onPaste={({ clipboardData }) =>
          mode === 'assistant' && !clipboardData.getData('text') && attach(clipboardData.files)
        }
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return
          event.preventDefault()
          submit()
        }}
      />
      <button type="submit" className="primary" disabled={!mode || mustWait}>
        Send
      </button>
    </form>
  )
}
