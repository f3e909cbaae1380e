import { Failure, messageOf } from '../base/failure.ts'
import type { FailedCall } from '../engine/messages.ts'

type Circumstances = Omit<FailedCall, 'error'>

/** A failure of a call that also tells the engine how far the call got, and when to try again. */
export class CallFailure extends Failure {
  readonly circumstances: Circumstances

  constructor(
    code: string,
    message: string,
    options: ConstructorParameters<typeof Failure>[2],
    circumstances: Circumstances,
  ) {
    super(code, message, options)
    this.circumstances = circumstances
  }
}

/** Marks a failure that came after the server acted, such as an unusable answer: the call has had its effect. */
export const afterTheFact = ({ error }: Failure): CallFailure =>
  new CallFailure(error.code, error.message, error, { progress: 'succeeded' })

export function retryAfterMs(header: string | null | undefined): number | undefined {
  if (!header) return undefined
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return ms > 0 ? ms : undefined
}

export const stackOf = (thrown: unknown): string | undefined => (thrown instanceof Error ? thrown.stack : undefined)

/** For a code protocol that threw something other than a `Failure`. */
export const unexpected = (protocol: string, thrown: unknown): CallFailure =>
  new CallFailure(
    'protocol_error',
    `protocol "${protocol}" threw: ${messageOf(thrown)}`,
    {},
    { progress: 'threw', stack: stackOf(thrown) },
  )
