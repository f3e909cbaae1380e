// Prints the bundle size and start-up time of each Worker, as `wrangler check startup` finds them, beside the release's.
// Usage: node bench/startup.ts [samples] [a checkout of the release, with its dependencies installed]
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { isFresh } from '../scripts/launch/dependencies.js'
import { wranglerEnv } from '../scripts/launch/tasks.js'
import { filesFor } from '../src/cli/init.ts'
import { median, range } from './scenario.ts'

const RELEASE = 'b06f900'
const TARGET = 0.5
const [samples = '5', checkout] = process.argv.slice(2)
const root = resolve(import.meta.dirname, '..')
const scratch = mkdtempSync(join(tmpdir(), 'rondo-startup-'))
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }))

const env = { ...process.env, ...wranglerEnv, RONDO_SKIP_CONSOLE: 'true' }
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' })
const wrangler = (cwd: string, ...args: string[]) =>
  run(cwd, process.execPath, join(root, 'node_modules/wrangler/bin/wrangler.js'), ...args)

/** The release, from this repository's history. It borrows this checkout's dependencies. */
function unpackRelease(): string {
  const folder = join(scratch, 'release')
  mkdirSync(join(folder, 'dist/console'), { recursive: true })
  run(root, 'git', 'archive', '--output', `${folder}.tar`, RELEASE)
  run(folder, 'tar', '-xf', `${folder}.tar`)
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
  return folder
}

/** A project as `rondo init` makes it, on this checkout's package. */
function makeProject(): string {
  const folder = join(scratch, 'project')
  run(root, process.execPath, 'scripts/package/build.ts')
  const bare = `import { createRondo } from 'rondo/core'
    const rondo = createRondo()
    export const { Conversation, Tenant, UserMemory, ProviderHealth } = rondo
    export default rondo.worker`
  for (const [path, text] of filesFor('project').set('src/bare.ts', bare)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), text)
  }
  mkdirSync(join(folder, 'node_modules'))
  symlinkSync(root, join(folder, 'node_modules/rondo'), 'junction')
  symlinkSync(join(root, 'node_modules/zod'), join(folder, 'node_modules/zod'), 'junction')
  return folder
}

let built = 0
function bundle(folder: string, ...args: string[]): string {
  const file = join(scratch, `${built++}.bundle`)
  wrangler(folder, 'deploy', ...args, '--dry-run', '--outfile', file)
  return file
}

function profile(file: string) {
  const output = wrangler(scratch, 'check', 'startup', '--worker', file)
  const [, size, gzipped, ms] = /Bundle: ([\d.]+) KiB \/ gzip: ([\d.]+) KiB.*Active: ([\d.]+) ms/s.exec(output) ?? []
  if (!ms) throw new Error(`Wrangler gave no figures:\n${output}`)
  return { size: Math.round(Number(size)), gzipped: Math.round(Number(gzipped)), ms: Math.round(Number(ms)) }
}

const release = checkout ? resolve(checkout) : unpackRelease()
const project = makeProject()
const workers = {
  [`\`rondo\` at ${RELEASE}`]: bundle(release),
  '`rondo/core`': bundle(project, 'src/bare.ts'),
  '`rondo/core`, with the example of `rondo init`': bundle(project),
  '`rondo/core`, as one file': bundle(root, '--config', 'bench/workers/core.toml'),
  '`rondo`, as one file': bundle(root),
}

// The Workers take turns, so that a change in the machine's load falls on all.
const rounds = range(Number(samples)).map(() => Object.values(workers).map(profile))
const timesOf = (index: number) => rounds.map((round) => round[index].ms)
const ratioOf = (index: number) => median(timesOf(index)) / median(timesOf(0))

console.log('| Worker | Bundle | Gzipped | Start-up | Of the release |\n| --- | ---: | ---: | ---: | ---: |')
for (const [index, name] of Object.keys(workers).entries()) {
  const { size, gzipped } = rounds[0][index]
  const times = timesOf(index)
  const time = `${median(times)} ms (${Math.min(...times)}–${Math.max(...times)})`
  console.log(`| ${name} | ${size} KiB | ${gzipped} KiB | ${time} | ${ratioOf(index).toFixed(2)} |`)
}
const verdict = ratioOf(1) <= TARGET ? 'met' : 'missed'
console.log(
  `\n\`rondo/core\` takes ${ratioOf(1).toFixed(2)} of the release's time. The target of ${TARGET} is ${verdict}.`,
)
console.log(
  isFresh(release)
    ? 'The release was built with the versions in its own lockfile.'
    : 'The release was NOT built with the versions in its own lockfile. Run `npm ci` in a checkout of it, and name that.',
)
