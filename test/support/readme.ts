import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect } from 'vitest'

export const blocksIn = (page: string) =>
  [...readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8').matchAll(/^```\w+\n(.*?)^```/gms)].map(
    ([, text = '']) => text,
  )

/** Each curl example with the output that is shown after it, where "…" and line breaks stand for anything. */
export const curlExamplesIn = (page: string) =>
  blocksIn(page).flatMap((command, index, blocks) =>
    command.includes('curl ') ? [{ command, shown: blocks[index + 1]?.split(/[…\n]/) ?? [] }] : [],
  )

export const readmeBlocks = blocksIn('README.md')
export const curlExamples = curlExamplesIn('README.md')

/** Runs an example against the Rondo at `url`, checks that it prints what the README shows, and gives the output. */
export async function expectExample({ command, shown }: (typeof curlExamples)[number], url: string) {
  const script = command.replaceAll(':8787', `:${new URL(url).port}`)
  const { stdout } = await promisify(execFile)('sh', ['-c', script], { env: { PATH: process.env.PATH } })
  let rest = stdout
  for (const piece of shown) {
    expect(rest).toContain(piece)
    rest = rest.slice(rest.indexOf(piece) + piece.length)
  }
  return stdout
}
