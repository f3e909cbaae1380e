import { randomBytes } from 'node:crypto'
import { Failure } from '../base/failure.ts'

// A run's id holds its conversation's id and its number there. The random part keeps it from being guessed, and from
// being given again after the conversation is deleted. The longest conversation id, 256 characters of four bytes each,
// takes 1,366 characters in base64.
const RUN_ID = /^run_[0-9a-f]{16}([0-9a-z]{1,8})_([\w-]{1,1366})$/

export function newRunId(conversation: string, number: number): string {
  return `run_${randomBytes(8).toString('hex')}${number.toString(36)}_${Buffer.from(conversation).toString('base64url')}`
}

export const conversationNotFound = (): Failure => new Failure('conversation_not_found', 'no such conversation')
export const runNotFound = (): Failure => new Failure('run_not_found', 'no such run')

export function parseRunId(id: string): { conversation: string; number: number } {
  const [, number, conversation] = RUN_ID.exec(id) ?? []
  if (!number || !conversation) throw runNotFound()
  return { conversation: Buffer.from(conversation, 'base64url').toString(), number: Number.parseInt(number, 36) }
}

/** Whether `run` is `other`, or was started before it in the same conversation. */
export function isSameOrEarlierRun(run: string, other: string): boolean {
  const [first, second] = [parseRunId(run), parseRunId(other)]
  return first.conversation === second.conversation && first.number <= second.number
}
