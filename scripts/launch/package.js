// Builds and packs a checkout for the `rondo` command, and finds it a Node for the tools that need a new one.
import { execFile } from 'node:child_process'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { useSupportedNode } from './node.js'
import { run, runInstaller, stopWithParent } from './process.js'

export const root = resolve(dirname(fileURLToPath(import.meta.url)), '../..')
const isCheckout = existsSync(join(root, 'scripts/package'))
const sources = ['src', 'workflows', 'sandbox', 'scripts'].map((folder) => join(root, folder))
const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

/** An installed copy comes built. A checkout is built again whenever its sources have changed. */
export async function ensureBuilt() {
  const builtAt = modifiedAt(join(root, 'dist/.built'))
  const hasChanged = (folder) =>
    readdirSync(folder, { recursive: true }).some((path) => modifiedAt(join(folder, path)) > builtAt)
  if (isCheckout && sources.some(hasChanged))
    await runInstaller(process.execPath, [join(root, 'scripts/launch.js'), 'build'])
}

/** Runs a Node that Wrangler supports. In a project, a missing one is installed in `.wrangler/`, which Git ignores. */
export async function runNode(args) {
  if (process.env.npm_lifecycle_event) stopWithParent()
  return run(await useSupportedNode(isCheckout ? root : resolve('.wrangler/rondo')), args)
}

export async function packInto(folder) {
  await ensureBuilt()
  const shell = process.platform === 'win32'
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', shell ? `"${folder}"` : folder]
  await promisify(execFile)('npm', args, { cwd: root, shell, maxBuffer: Number.POSITIVE_INFINITY })
  return readdirSync(folder).find((name) => name.endsWith('.tgz'))
}
