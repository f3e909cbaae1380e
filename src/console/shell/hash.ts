import { useSyncExternalStore } from 'react'

// Wouter's own hash hook puts the query before the `#`, where it would follow the user to every other screen.

export function onNavigation(onChange: () => void): () => void {
  // Only `popstate` tells of a step between two entries that have the same address.
  const types = ['hashchange', 'popstate']
  for (const type of types) addEventListener(type, onChange)
  return () => {
    for (const type of types) removeEventListener(type, onChange)
  }
}

const parts = () => /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? []

export const hashPath = (): string => `/${parts()[1] ?? ''}`

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](replace ? history.state : null, '', `#${to.replace(/\?$/, '')}`)
  dispatchEvent(new HashChangeEvent('hashchange'))
}

export function useHashPath(): [string, typeof navigate] {
  return [useSyncExternalStore(onNavigation, hashPath), navigate]
}

export const useHashSearch = (): string => useSyncExternalStore(onNavigation, () => parts()[2] ?? '')
