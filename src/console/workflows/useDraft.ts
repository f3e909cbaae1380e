import { useEffect, useEffectEvent, useReducer, useState } from 'react'
import { newId } from '../once.ts'
import { saved } from '../saved.ts'
import { type Draft, isTakenOver, listDrafts, removeDraft, writeDraft } from './drafts.ts'

/** Renders again when another tab changes what the browser keeps. Returns a function that renders again too. */
export function useOtherTabs(onChange?: () => void): () => void {
  const [, render] = useReducer((count) => count + 1, 0)
  const changed = useEffectEvent(() => {
    onChange?.()
    render()
  })
  useEffect(() => {
    const listener = () => changed()
    addEventListener('storage', listener)
    return () => removeEventListener('storage', listener)
  }, [])
  return render
}

export type Drafting = ReturnType<typeof useDraft>

/** The draft of a workflow that this tab shows, and the others. Two tabs that type in one draft get a draft each. */
export function useDraft(name: string) {
  const typedHere = saved<string>(`workflow-draft-in-tab/${name}`, 'sessionStorage')
  const all = listDrafts().filter((draft) => draft.name === name)
  const [held] = useState<{ draft?: Draft }>(() => ({ draft: all.find(({ id }) => id === typedHere.read()) ?? all[0] }))
  const render = useOtherTabs(() => {
    const { draft } = held
    if (draft && draft.id === typedHere.read() && isTakenOver(draft)) change({})
  })

  function show(draft: Draft | undefined) {
    held.draft = draft
    typedHere.write(draft?.id)
    render()
  }

  function store(draft: Draft) {
    writeDraft(draft)
    show(draft)
  }

  /** Does nothing if no draft is shown. */
  function change(changes: Partial<Draft>) {
    const { draft } = held
    if (draft) store({ ...draft, ...changes, id: isTakenOver(draft) ? newId() : draft.id })
  }

  /** Shows a new draft. The one that was shown is kept. */
  function begin(source: string, base?: Draft['base']) {
    store({ id: newId(), name, source, editedAt: new Date().toISOString(), base })
  }

  function remove(draft = held.draft) {
    if (draft) removeDraft(draft)
    if (draft === held.draft) show(undefined)
    else render()
  }

  return {
    /** Always the latest, even after an `await`. */
    get shown() {
      return held.draft
    },
    others: all.filter(({ id, source }) => id !== held.draft?.id || source !== held.draft.source),
    show,
    begin,
    change,
    remove,
  }
}
