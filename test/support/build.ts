import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { mkdtemp, readdir, readFile, rename, writeFile } from 'node:fs/promises'
import { extname, join, parse, resolve } from 'node:path'
import { promisify } from 'node:util'
import type { SourcelessWorkerOptions } from 'wrangler'
import { commandFor, wranglerEnv } from '../../scripts/launch/tasks.js'

const root = resolve(import.meta.dirname, '../..')

/** `contents` stands in for the file. */
type Module = { type: 'ESModule' | 'CompiledWasm' | 'Data' | 'Text'; path: string; contents?: string }
const moduleTypes: Record<string, Module['type']> = { '.js': 'ESModule', '.wasm': 'CompiledWasm', '.bin': 'Data' }

export type Build = {
  dir: string
  /** Relative to `dir`, the main module first. */
  modules: Module[]
  /** The bindings and compatibility settings of `wrangler.toml`, as Miniflare takes them. */
  options: SourcelessWorkerOptions & { bindings: Record<string, string> }
}

/**
 * Bundles an entry (absolute, or relative to the repository) as a deploy would. The result is shared with this
 * process's children, such as Vitest's workers, and removed when it exits.
 */
export async function buildWorker(entry = 'test/support/worker.ts', config = 'wrangler.toml'): Promise<Build> {
  const path = resolve(root, entry)
  const dir = join(buildsDir(), createHash('sha256').update(`${path}\n${config}`).digest('hex').slice(0, 12))
  if (!existsSync(dir)) await build(path, resolve(root, config), dir)
  return { dir, ...JSON.parse(await readFile(join(dir, 'build.json'), 'utf8')) }
}

/** Brings the built console up to date, and gives its folder. */
export async function buildConsole(): Promise<string> {
  await promisify(execFile)(process.execPath, ['src/console/build.js'], { cwd: root })
  return join(root, 'dist/console')
}

function buildsDir(): string {
  if (process.env.RONDO_BUILDS_DIR) return process.env.RONDO_BUILDS_DIR
  mkdirSync(join(root, '.build'), { recursive: true })
  const dir = mkdtempSync(join(root, '.build', 'workers-'))
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }))
  process.env.RONDO_BUILDS_DIR = dir
  return dir
}

async function build(entry: string, configPath: string, dir: string) {
  const draft = await mkdtemp(`${dir}-`)
  const args = commandFor('deploy', [entry, '--dry-run', '--config', configPath, '--outdir', draft])
  // Vitest sets NODE_ENV to "test", which Wrangler would write into the bundle.
  const env = { ...process.env, ...wranglerEnv, NODE_ENV: 'production', RONDO_SKIP_CONSOLE: 'true' }
  const [options] = await Promise.all([
    readOptions(configPath),
    promisify(execFile)(process.execPath, args, { cwd: root, env }),
  ])
  const modules = await listModules(draft, `${parse(entry).name}.js`)
  await writeFile(join(draft, 'build.json'), JSON.stringify({ modules, options }))
  // Another test file may have built the same entry meanwhile; either copy will do.
  await rename(draft, dir).catch((error) => {
    if (!existsSync(dir)) throw error
  })
}

async function readOptions(configPath: string) {
  // Wrangler is slow to load, and most test files find their build ready.
  const wrangler = await import('wrangler')
  const config = { ...wrangler.unstable_readConfig({ config: configPath }), assets: undefined }
  // Naming a file, even a missing one, keeps Wrangler away from the developer's .dev.vars and .env.
  const settings = { overrides: {}, envFiles: ['.build/none'] }
  const { workerOptions } = wrangler.unstable_getMiniflareWorkerOptions(config, undefined, settings)
  // Miniflare refuses `modulesRules`, and Wrangler can be set to mix the environment into `bindings`.
  return { ...workerOptions, modulesRules: undefined, bindings: config.vars }
}

async function listModules(dir: string, main: string): Promise<Module[]> {
  const others = (await readdir(dir, { recursive: true })).filter(
    (path) => path !== main && path !== 'README.md' && !['', '.map'].includes(extname(path)),
  )
  return [main, ...others].map((path) => ({ type: moduleTypes[extname(path)] ?? 'Text', path }))
}
