import { messageOf } from '../../base/failure.ts'
import type { Issue } from '../../base/issue.ts'
import { RondoError } from '../../client/index.ts'
import { isTransient } from '../../client/transport.ts'
import { inPlainWords } from './sentences.ts'

/** Why sending failed, in plain words. Paths start from the form's value, which is at `root` in the request. */
export function refusalOf(thrown: unknown, root = /^(value|input|parameters)(\.|(?=\[)|$)/): Issue[] {
  const errors = (thrown instanceof RondoError && thrown.problem.errors) || []
  if (errors.length > 0)
    return inPlainWords(errors.map(({ path, message }) => ({ path: path.replace(root, ''), message })))
  const isUnanswered = thrown instanceof RondoError && isTransient(thrown)
  return inPlainWords([
    { path: '', message: isUnanswered ? 'The server did not answer. Try again.' : messageOf(thrown) },
  ])
}
