import { type ReactNode, useId } from 'react'

interface Props {
  title: string
  /** The label of the button that goes ahead. */
  action: string
  closeLabel?: string
  isDisabled?: boolean
  onConfirm(): void
  onClose(): void
  children: ReactNode
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

/** Asks before a change. The button that changes nothing comes first, so a stray Enter does no harm. */
export function Confirm({ title, action, closeLabel = 'Close', isDisabled, onConfirm, onClose, children }: Props) {
  const titleId = useId()
  return (
    <dialog ref={show} className="card workflow-dialog" aria-labelledby={titleId} onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
        <div className="row spread workflow-choices">
          <button type="submit">{closeLabel}</button>
          <button type="button" className="danger" disabled={isDisabled} onClick={onConfirm}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  )
}
