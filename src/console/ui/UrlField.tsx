import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react'
import { useSearchParams } from 'wouter'

// Fields whose values live in the address, so that a link, a reload and Back restore them.

const TYPING_MS = 300

/** `index` picks one of a parameter's repeats. */
function useParameter(name: string, index = 0) {
  const [params, setParams] = useSearchParams()
  function set(value: string, replace = false) {
    const values = params.getAll(name)
    values[index] = value
    const next = new URLSearchParams(params)
    next.delete(name)
    const last = values.findLastIndex(Boolean)
    for (const each of values.slice(0, last + 1)) next.append(name, each ?? '')
    setParams(next, { replace })
  }
  return [params.getAll(name)[index] ?? '', set] as const
}

const same = (text: string) => text

interface FieldProps {
  name: string
  label: string
  index?: number
  type?: 'search' | 'date'
  placeholder?: string
  /** Convert between the address's text and the field's. */
  toField?: (value: string) => string
  toUrl?: (text: string) => string
}

export function UrlField(props: FieldProps) {
  const { name, label, index, type = 'search', placeholder = 'Any', toField = same, toUrl = same } = props
  const [value, setValue] = useParameter(name, index)
  const [typed, setTyped] = useState<string>()
  const [isTypingOn, setTypingOn] = useState(false)
  const input = useRef<HTMLInputElement>(null)
  const apply = useEffectEvent((text: string) => {
    // However often the typing pauses, it is one step for Back.
    if (toUrl(text) !== value) setValue(toUrl(text), isTypingOn)
    setTypingOn(true)
    const isHalfTyped = toField(toUrl(text)) !== text && input.current === document.activeElement
    // Keep newer text, which may not have rendered yet.
    if (!isHalfTyped) setTyped((latest) => (latest === text ? undefined : latest))
  })
  useEffect(() => {
    if (typed === undefined) return
    const timer = setTimeout(() => apply(typed), TYPING_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return (
    <label className="field">
      {label}
      <input
        ref={input}
        type={type}
        placeholder={placeholder}
        max={type === 'date' ? '9999-12-30' : undefined}
        value={typed ?? toField(value)}
        onChange={({ target }) => setTyped(target.value)}
        onFocus={() => setTypingOn(false)}
        onBlur={() => typed !== undefined && toUrl(typed) === value && setTyped(undefined)}
      />
    </label>
  )
}

export function UrlSelect({ name, label, children }: { name: string; label: string; children: ReactNode }) {
  const [value, setValue] = useParameter(name)
  return (
    <label className="field">
      {label}
      <select value={value} onChange={({ target }) => setValue(target.value)}>
        {children}
      </select>
    </label>
  )
}
