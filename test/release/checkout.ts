import { execFileSync } from 'node:child_process'
import { resolve } from 'node:path'

const RELEASE = 'b06f900'

/** The folder named on the command line, which must be an unchanged checkout of the release. */
export function releaseCheckout(): string {
  const [, , folder] = process.argv
  const git = (...args: string[]) => execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8' })
  if (folder && git('rev-parse', 'HEAD').startsWith(RELEASE) && git('status', '--porcelain', '-uno') === '')
    return resolve(folder)
  throw new Error(
    `Name an unchanged checkout of ${RELEASE}: "git worktree add <folder> ${RELEASE}", then "npm ci" there.`,
  )
}
