import { Failure } from '../base/failure.ts'
import type { CallResult } from '../engine/messages.ts'

type Circumstances = Omit<Extract<CallResult, { error: unknown }>, 'error'>

/** A failure of a call that also tells the engine whether the call may have had its effect, and when to try again. */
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

/** Marks a failure that came after the server acted, such as an unusable answer: the call may have had its effect. */
export const afterTheFact = ({ error }: Failure): CallFailure =>
  new CallFailure(error.code, error.message, error, { uncertain: true })

export function retryAfterMs(header: string | null | undefined): number | undefined {
  if (!header) return undefined
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return ms > 0 ? ms : undefined
}
