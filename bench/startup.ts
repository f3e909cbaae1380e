// Prints the bundle size and start-up time of the whole Worker and of the core, as `wrangler check startup` finds them.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { median, range } from './scenario.ts'

const SAMPLES = Number(process.argv[2] ?? 5)
const WORKERS = { rondo: 'wrangler.toml', 'rondo/core': 'bench/workers/core.toml' }
const scratch = mkdtempSync(join(tmpdir(), 'rondo-startup-'))
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }))

function profile(config: string) {
  const check = [
    'check',
    'startup',
    '--config',
    config,
    `--args=--config ${config}`,
    '--outfile',
    join(scratch, 'profile'),
  ]
  const output = execFileSync(process.execPath, ['scripts/launch.js', 'wrangler', ...check], {
    cwd: join(import.meta.dirname, '..'),
    env: { ...process.env, RONDO_SKIP_CONSOLE: 'true' },
    encoding: 'utf8',
  })
  const [, size, gzipped, ms] = /Bundle: ([\d.]+) KiB \/ gzip: ([\d.]+) KiB.*Active: ([\d.]+) ms/s.exec(output) ?? []
  if (!ms) throw new Error(`Wrangler gave no figures:\n${output}`)
  return { size: Math.round(Number(size)), gzipped: Math.round(Number(gzipped)), ms: Math.round(Number(ms)) }
}

// The Workers take turns, so that a change in the machine's load falls on both.
const rounds = range(SAMPLES).map(() => Object.values(WORKERS).map(profile))

console.log('| Worker | Bundle | Gzipped | Start-up |\n| --- | ---: | ---: | ---: |')
for (const [index, name] of Object.keys(WORKERS).entries()) {
  const { size, gzipped } = rounds[0][index]
  const times = rounds.map((round) => round[index].ms)
  console.log(
    `| \`${name}\` | ${size} KiB | ${gzipped} KiB | ${median(times)} ms (${Math.min(...times)}–${Math.max(...times)}) |`,
  )
}
