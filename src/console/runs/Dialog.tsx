import { type ReactNode, useId } from 'react'

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

/** Any submit button closes it, and `onClose` is given that button's value. */
export function Dialog(props: { title: string; onClose: (value: string) => void; children: ReactNode }) {
  const id = useId()
  return (
    <dialog
      ref={show}
      className="card batch-dialog"
      aria-labelledby={id}
      onClose={({ currentTarget }) => props.onClose(currentTarget.returnValue)}
    >
      <form method="dialog" className="stack">
        <h2 id={id}>{props.title}</h2>
        {props.children}
      </form>
    </dialog>
  )
}
