import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { queries } from '../shell/queries.ts'
import { Confirm } from '../ui/Dialog.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { isConflict } from './catalog.ts'

interface Props {
  title: string
  action: string
  /** Makes the change, on condition that the workflow is as the dialog shows it. */
  send(): Promise<unknown>
  onDone(): void
  onClose(): void
  children: ReactNode
}

const STALE = {
  message: 'Someone has changed this workflow meanwhile, so nothing was done. Close this and look again.',
}

/** Confirms a change to a workflow, and stays open until the server has made it. */
export function ChangeDialog({ send, onDone, ...dialog }: Props) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: send,
    onSettled: () => void queries.invalidateQueries({ queryKey: ['workflows'] }),
  })
  const isStale = isConflict(error)
  return (
    <Confirm
      {...dialog}
      tone="danger"
      failure={<ErrorBox error={isStale ? STALE : error} />}
      isDisabled={isPending || isStale}
      onConfirm={() => mutate(undefined, { onSuccess: onDone })}
    />
  )
}
