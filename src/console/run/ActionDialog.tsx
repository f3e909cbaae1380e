import { type ReactNode, useId } from 'react'
import { ActionError } from './ActionError.tsx'

interface Props {
  title: string
  /** The label of the button that acts. */
  verb: string
  isDisabled: boolean
  error: Error | null
  onAct: () => void
  onClose: () => void
  children: ReactNode
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

/**
 * Asks before acting on a run. Close comes first, so that a stray Enter does no harm. An error comes below the buttons,
 * so that it does not move them.
 */
export function ActionDialog({ title, verb, isDisabled, error, onAct, onClose, children }: Props) {
  const titleId = useId()
  return (
    <dialog ref={show} className="card run-dialog" aria-labelledby={titleId} onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
        <div className="row spread">
          <button type="submit">Close</button>
          <button type="button" className="primary" disabled={isDisabled} onClick={onAct}>
            {verb}
          </button>
        </div>
        <ActionError error={error} />
      </form>
    </dialog>
  )
}
