import { useEffect, useState } from 'react'

function store(key: string, source: string | undefined) {
  try {
    sessionStorage.removeItem(key)
    if (source !== undefined) sessionStorage.setItem(key, source)
  } catch {
    // The text is too large for the browser's storage. The editor still has it.
  }
}

/** Keeps unpublished edits until the tab is closed, so that leaving the page loses nothing. */
export function useUnsaved(name: string, original: string) {
  const key = `rondo.unsaved.${name}`
  const [unsaved, setUnsaved] = useState(() => sessionStorage.getItem(key) ?? undefined)

  function keep(source: string | undefined) {
    setUnsaved(source)
    store(key, source)
  }

  useEffect(() => {
    if (unsaved === original) keep(undefined)
  })

  return [unsaved, keep] as const
}
