import { spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { findCondaTool, installFromCondaForge } from '../../scripts/launch/conda.js'
import { isFresh } from '../../scripts/launch/dependencies.js'
import { installOnce } from '../../scripts/launch/lock.js'
import { runInstaller } from '../../scripts/launch/process.js'

const POSTGRES_VERSION = '18.6'

const benchDir = resolve(import.meta.dirname, '..')
const postgresDir = join(benchDir, '.postgres')
const platform = `${process.platform}-${process.arch}`

// The npm package's own command only starts this, and would be one more process.
export const restateServer = join(benchDir, `node_modules/@restatedev/restate-server-${platform}/bin/restate-server`)

/** PostgreSQL refuses to run as root, so for root it runs as `nobody`. */
export const postgres = {
  bin: join(postgresDir, 'bin'),
  user: process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined,
}

export async function installPackages(): Promise<undefined> {
  await installOnce(
    benchDir,
    () => isFresh(benchDir),
    async () => {
      console.error(
        "Installing the peers. LangGraph's SQLite may have to be compiled, which takes a few minutes, once.",
      )
      // npm may be set to build against another Node's headers.
      const nodeDir = resolve(process.execPath, '../..')
      const headers = existsSync(join(nodeDir, 'include/node/node.h')) ? { npm_config_nodedir: nodeDir } : {}
      await runInstaller('npm', ['ci', '--include=optional', '--no-audit', '--no-fund'], {
        cwd: benchDir,
        // Restate's package would report the install to Scarf.
        env: { ...process.env, ...headers, SCARF_ANALYTICS: 'false' },
        shell: process.platform === 'win32',
      })
    },
  )
}

export async function installRestate() {
  await installPackages()
  if (!existsSync(restateServer)) return `it has no server for ${platform}`
}

export async function installDbos() {
  if (process.platform === 'win32') return 'its PostgreSQL is set up only for Linux and macOS'
  const marker = join(postgresDir, `.installed-${POSTGRES_VERSION}`)
  if (!existsSync(marker)) {
    const tool = findCondaTool()
    if (!tool) return 'its PostgreSQL comes from conda-forge, which needs micromamba, mamba or conda on the PATH'
    await installOnce(
      benchDir,
      () => existsSync(marker),
      async () => {
        console.error(`Installing PostgreSQL from conda-forge into bench/.postgres with ${tool}.`)
        await installFromCondaForge(tool, postgresDir, [`postgresql=${POSTGRES_VERSION}`])
        writeFileSync(marker, '')
      },
    )
  }
  if (postgres.user && spawnSync(join(postgres.bin, 'postgres'), ['--version'], postgres.user).status !== 0)
    return `PostgreSQL refuses to run as root, and the user "nobody" cannot run it from ${postgres.bin}`
  await installPackages()
}
