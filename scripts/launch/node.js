import { existsSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { findCondaTool, installFromCondaForge } from './conda.js'
import { installOnce } from './lock.js'
import { LaunchError } from './process.js'
import { wranglerEnv } from './tasks.js'

export function isSupported(version) {
  const [major, minor] = version.split('.').map(Number)
  return major > 22 || (major === 22 && minor >= 19)
}

/** The path of a Node that the tools support: this one, or one installed in `.node/`. */
export async function ensureNode(root, version = process.versions.node) {
  if (isSupported(version)) return process.execPath

  const prefix = join(root, '.node')
  const node = join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node')
  const marker = join(prefix, '.installed')
  await installOnce(
    root,
    () => existsSync(marker) && existsSync(node),
    async () => {
      const tool = requireCondaTool(version)
      console.error(`Node ${version} is too old. Installing Node 24 from conda-forge into .node/ with ${tool}.`)
      await installFromCondaForge(tool, prefix, ['nodejs=24'])
      writeFileSync(marker, '')
    },
  )
  return node
}

/** Like `ensureNode`, and sets the environment so that child processes use that Node and Wrangler's local settings. */
export async function useSupportedNode(root) {
  const node = await ensureNode(root)
  process.env.PATH = `${dirname(node)}${delimiter}${process.env.PATH}`
  for (const [name, value] of Object.entries(wranglerEnv)) process.env[name] = process.env[name] ?? value
  return node
}

function requireCondaTool(version) {
  const tool = findCondaTool()
  if (tool) return tool
  throw new LaunchError(
    `Rondo needs Node 22.19 or later, and this is Node ${version}.\n` +
      'Install a newer Node (https://nodejs.org), or install micromamba, mamba or conda and run this again ' +
      'to get Node 24 in .node/.',
  )
}
