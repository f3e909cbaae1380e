import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { type Kind, type Precondition, singular } from './entry.ts'

/** Throws a `Failure` unless the precondition holds. `current` is undefined for a name that does not exist. */
export function checkPrecondition(
  { match, noneMatch }: Precondition,
  kind: Kind,
  name: string,
  current: string | undefined,
): void {
  const isAmong = (versions: string[]) =>
    current !== undefined && (versions.includes('*') || versions.includes(current))
  const refuse = (fault: string) =>
    new Failure('precondition_failed', `the ${singular(kind)} ${quote(name)} ${fault}`, {
      details: { current_version: current ?? null },
    })
  if (match && current === undefined) throw refuse('does not exist, so it has no version to match')
  if (match && !isAmong(match))
    throw refuse(`is at version ${current}, which If-Match does not name. Read it again, and redo your change`)
  if (noneMatch && isAmong(noneMatch)) throw refuse(`already exists, at version ${current}`)
}
