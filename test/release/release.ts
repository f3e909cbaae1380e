import { execFileSync } from 'node:child_process'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Build } from '../support/build.ts'

const RELEASE = 'b06f900'

/** The folder named on the command line, which must be an unchanged checkout of the release. */
export function releaseFolder(): string {
  const [, , folder] = process.argv
  const git = (...args: string[]) => execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8' })
  if (folder && git('rev-parse', 'HEAD').startsWith(RELEASE) && git('status', '--porcelain', '-uno') === '')
    return resolve(folder)
  throw new Error(
    `Name an unchanged checkout of ${RELEASE}: "git worktree add <folder> ${RELEASE}", then "npm ci" there.`,
  )
}

/** Bundles one of the release's Workers, with the release's own tools. */
export async function buildRelease(entry: string): Promise<Build> {
  const { buildWorker } = await import(pathToFileURL(join(releaseFolder(), 'test/support/build.ts')).href)
  return buildWorker(entry)
}
