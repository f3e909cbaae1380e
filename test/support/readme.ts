import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect } from 'vitest'

const readme = readFileSync(new URL('../../README.md', import.meta.url), 'utf8')

export const readmeBlocks = [...readme.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, text = '']) => text)

/** Each curl example with the output that is shown after it, where "…" and line breaks stand for anything. */
export const curlExamples = readmeBlocks.flatMap((command, index) =>
  command.includes('curl ') ? [{ command, shown: readmeBlocks[index + 1]?.split(/[…\n]/) ?? [] }] : [],
)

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
