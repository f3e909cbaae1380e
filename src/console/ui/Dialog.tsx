import './dialog.css'
import { type ReactNode, useId } from 'react'

type DialogProps = { title: string; onClose(): void; children: ReactNode }

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

/** Escape and any submit button close it. */
export function Dialog({ title, onClose, children }: DialogProps) {
  const titleId = useId()
  return (
    <dialog ref={show} className="card dialog" aria-labelledby={titleId} onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
      </form>
    </dialog>
  )
}

interface ConfirmProps extends DialogProps {
  /** The label of the button that goes ahead. */
  action: string
  closeLabel?: string
  tone?: 'primary' | 'danger'
  isDisabled?: boolean
  /** Why the action failed. It comes below the buttons, so that it does not move them. */
  failure?: ReactNode
  onConfirm(): void
}

/** Asks before an action. The button that changes nothing comes first, so a stray Enter does no harm. */
export function Confirm(props: ConfirmProps) {
  const { action, closeLabel = 'Close', tone = 'primary', isDisabled, failure, onConfirm, children, ...dialog } = props
  return (
    <Dialog {...dialog}>
      {children}
      <div className="stack dialog-choices">
        <div className="row spread">
          <button type="submit">{closeLabel}</button>
          <button type="button" className={tone} disabled={isDisabled} onClick={onConfirm}>
            {action}
          </button>
        </div>
        {failure}
      </div>
    </Dialog>
  )
}
