import { useReducer, useSyncExternalStore } from 'react'
import { stringifyJson } from '../../base/json-text.ts'
import { newId } from '../once.ts'
import { onNavigation } from './hash.ts'

// A visit is one entry of the tab's history. Back and a reload return to a visit, and a link begins a new one.

const STORED_AS = 'rondo.visits'
// About as many entries as a browser keeps.
const MAX_VISITS = 50

const visits = new Map<string, Record<string, unknown>>(JSON.parse(sessionStorage.getItem(STORED_AS) ?? '[]'))

export function currentVisit(): string {
  if (!history.state?.visit) history.replaceState({ visit: newId() }, '')
  return history.state.visit
}

export const recall = <T>(visit: string, name: string) => visits.get(visit)?.[name] as T | undefined

export function remember(visit: string, name: string, value: unknown): void {
  const values = { ...visits.get(visit), [name]: value }
  visits.delete(visit)
  visits.set(visit, values)
  for (const oldest of [...visits.keys()].slice(0, -MAX_VISITS)) visits.delete(oldest)
}

/** Lets the visits outlast the page. */
export function storeVisits(): void {
  try {
    sessionStorage.setItem(STORED_AS, stringifyJson([...visits]))
  } catch {
    // With the storage full, a reload starts at the top of the screen.
  }
}

export const useVisit = (): string => useSyncExternalStore(onNavigation, currentVisit)

/** Like `useState`, but Back and a reload bring the value back. For how far a list is opened, and the like. */
export function useVisitState<T>(name: string, initial: T): [T, (value: T) => void] {
  const visit = useVisit()
  const [, render] = useReducer((count) => count + 1, 0)
  function set(value: T) {
    remember(visit, name, value)
    render()
  }
  return [recall<T>(visit, name) ?? initial, set]
}
