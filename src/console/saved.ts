import { useMemo, useReducer } from 'react'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { caller } from './caller.ts'

export interface Saved<T> {
  read(): T | undefined
  /** Undefined removes the value. */
  write(value: T | undefined): void
}

/** What the browser refused to store, since its storage is full or turned off. These last until the page is left. */
const unstored = new Map<string, unknown>()

addEventListener('beforeunload', (event) => unstored.size > 0 && event.preventDefault())

/** A value that this browser keeps for the current tenant. In `sessionStorage`, it is one tab's and ends with it. */
export function saved<T>(name: string, storage: 'localStorage' | 'sessionStorage' = 'localStorage'): Saved<T> {
  const key = `rondo/${encodeURIComponent(caller().tenant)}/${name}`
  return {
    read() {
      if (unstored.has(key)) return unstored.get(key) as T
      const text = window[storage].getItem(key)
      return text === null ? undefined : parseJson<T>(text)
    },
    write(value) {
      unstored.delete(key)
      try {
        if (value === undefined) window[storage].removeItem(key)
        else window[storage].setItem(key, stringifyJson(value))
      } catch {
        if (value !== undefined) unstored.set(key, value)
      }
    },
  }
}

/** Like `useState`, but the value is still there after leaving the screen or reloading. */
export function useSaved<T>(name: string): [T | undefined, (value: T | undefined) => void] {
  const [, render] = useReducer((count) => count + 1, 0)
  const held = useMemo(() => {
    const store = saved<T>(name)
    return { store, value: store.read() }
  }, [name])
  function set(value: T | undefined) {
    held.value = value
    held.store.write(value)
    render()
  }
  return [held.value, set]
}
