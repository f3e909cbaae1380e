import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

/** The folder of this copy of Rondo, be it a checkout or installed. */
export const packageRoot = (): string => dirname(createRequire(import.meta.url).resolve('rondo/package.json'))

interface Launcher {
  /** Writes this copy into `folder` as a tarball, and gives the file's name. */
  packInto(folder: string): Promise<string>
}

/** Loaded by path, since it is plain JavaScript that has to run before anything is built. */
export const loadLauncher = (): Promise<Launcher> =>
  import(pathToFileURL(join(packageRoot(), 'scripts/launch/package.js')).href)
