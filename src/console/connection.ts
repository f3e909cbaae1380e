import { useSyncExternalStore } from 'react'

// Whether the server can be reached, going by the latest request.

let isReachable = true
const changes = new EventTarget()

export function noteReachable(now: boolean): void {
  if (now === isReachable) return
  isReachable = now
  changes.dispatchEvent(new Event('change'))
}

function subscribe(onChange: () => void) {
  changes.addEventListener('change', onChange)
  return () => changes.removeEventListener('change', onChange)
}

export const useReachable = (): boolean => useSyncExternalStore(subscribe, () => isReachable)
