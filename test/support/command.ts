import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { build } from 'esbuild'
import { afterAll } from 'vitest'
import { stringify } from 'yaml'
import { until } from './client.ts'

export const root = resolve(import.meta.dirname, '../..')

type Setting = { cwd?: string; env?: Record<string, string>; input?: string }

/** Builds the `rondo` command for one test file, and gives ways to run it against the server at `url`. */
export async function buildCommand(url: string) {
  mkdirSync(join(root, '.build'), { recursive: true })
  const home = mkdtempSync(join(root, '.build', 'cli-'))
  afterAll(() => rmSync(home, { recursive: true, force: true }))

  await build({
    stdin: {
      contents: "import { main } from './src/cli/main.ts'; process.exitCode = await main(process.argv.slice(2))",
      resolveDir: root,
    },
    outdir: home,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    loader: { '.yaml': 'text' },
  })
  const command = join(home, 'stdin.js')

  function launch(program: string, args: string[], { cwd = home, env }: Setting = {}) {
    const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, RONDO_URL: url, ...env } })
    const seen = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (seen[name] += text))
    return { child, seen, ended: once(child, 'close').then(([code]) => ({ code, ...seen })) }
  }

  function cli(args: string[], setting: Setting = {}) {
    const { child, ended } = launch(process.execPath, [command, ...args], setting)
    child.stdin.end(setting.input)
    return ended
  }

  /** Runs the command in a pseudo-terminal, and types each reply once its cue has appeared. */
  async function converse(args: string, replies: [cue: string, typed: string][], env = {}) {
    const line = `exec '${process.execPath}' '${command}' ${args}`
    const { child, seen, ended } = launch('script', ['-qec', line, '/dev/null'], { env: { TERM: 'xterm', ...env } })
    let from = 0
    try {
      for (const [cue, typed] of replies) {
        await until(() => seen.stdout.includes(cue, from), { timeoutMs: 40_000 })
        from = seen.stdout.indexOf(cue, from) + cue.length
        child.stdin.write(typed)
      }
    } catch (cause) {
      child.kill()
      throw new Error(`The screen shows:\n${seen.stdout}`, { cause })
    }
    return ended
  }

  function project(files: Record<string, string | object>): string {
    const cwd = mkdtempSync(join(home, 'project-'))
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true })
      writeFileSync(join(cwd, path), typeof content === 'string' ? content : stringify(content))
    }
    return cwd
  }

  return { command, launch, cli, converse, project }
}
