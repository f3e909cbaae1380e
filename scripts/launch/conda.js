import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { runInstaller } from './process.js'

/** The first of micromamba, mamba and conda that runs, if any does. */
export function findCondaTool() {
  const runs = (name) => spawnSync(name, ['--version'], { stdio: 'ignore' }).status === 0
  return ['micromamba', 'mamba', 'conda'].find(runs)
}

/** Replaces the folder `prefix` with an environment that holds `packages`. */
export async function installFromCondaForge(tool, prefix, packages) {
  rmSync(prefix, { recursive: true, force: true })
  const source = ['--override-channels', '--channel', 'conda-forge']
  await runInstaller(tool, ['create', '--yes', '--quiet', '--prefix', prefix, ...source, ...packages])
}
