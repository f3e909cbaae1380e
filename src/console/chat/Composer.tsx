import { useState } from 'react'

export type Mode = 'assistant' | 'booking'

interface Props {
  mode: Mode | undefined
  isBusy: boolean
  onMode(mode: Mode): void
  /** If the promise rejects, the text stays in the input. */
  onSend(text: string): Promise<unknown>
}

const MODES: [Mode, string][] = [
  ['assistant', 'Ask the assistant'],
  ['booking', 'Book something'],
]

export function Composer({ mode, isBusy, onMode, onSend }: Props) {
  const [text, setText] = useState('')

  function submit() {
    if (isBusy || !text.trim()) return
    setText('')
    onSend(text.trim()).catch(() => setText((typed) => typed || text))
  }

  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
    >
      <div className="composer-modes" role="radiogroup" aria-label="Send to">
        {MODES.map(([value, label]) => (
          <label key={value}>
            <input type="radio" name="mode" checked={mode === value} onChange={() => onMode(value)} /> {label}
          </label>
        ))}
      </div>
      <textarea
        aria-label="Message"
        rows={2}
        value={text}
        placeholder={mode === 'booking' ? 'Say what you want, or pick above' : 'Enter sends; Shift+Enter adds a line'}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return
          event.preventDefault()
          submit()
        }}
      />
      <button type="submit" className="primary" disabled={isBusy}>
        Send
      </button>
    </form>
  )
}
