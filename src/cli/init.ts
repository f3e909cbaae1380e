import {
  copyFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { stringifyJson } from '../base/json-text.ts'
import { loadLauncher, packageRoot } from './init-package.ts'

const SUFFIX = '.template'
// Rondo is on no registry, where its name may be a stranger's, so a project carries its own copy.
const TARBALL = 'vendor/rondo.tgz'

type Manifest = Record<'dependencies' | 'devDependencies', Record<string, string>>

/** A name that both npm and Cloudflare accept. */
function nameFor(folder: string): string {
  const words = basename(folder)
    .toLowerCase()
    .slice(0, 54)
    .match(/[a-z0-9]+/g)
  const name = words?.join('-') ?? 'rondo'
  return name === 'rondo' ? 'rondo-app' : name
}

/** The files of a new project, by their paths. */
export function filesFor(name: string): Map<string, string> {
  const root = packageRoot()
  const manifest: Manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  const part = (file: string) => readFileSync(join(root, 'templates', file), 'utf8').trimEnd()
  const values: Record<string, string> = {
    ...manifest.devDependencies,
    ...manifest.dependencies,
    name,
    tarball: TARBALL,
    package: 'node_modules/rondo',
    bindings: part('bindings.toml'),
    commerce: part('commerce.toml').replace(/^(?=.)/gm, '# '),
  }
  const fill = (text: string): string => text.replace(/\{\{([\w@/-]+)\}\}/g, (_, key) => fill(values[key] ?? ''))
  const templates = join(root, 'templates/project')
  const paths = readdirSync(templates, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith(SUFFIX))
  return new Map(
    paths
      .sort()
      .map((path) => [
        path.slice(0, -SUFFIX.length).replaceAll(sep, '/'),
        fill(readFileSync(join(templates, path), 'utf8')),
      ]),
  )
}

async function create(folder: string): Promise<string[]> {
  const files = filesFor(nameFor(folder))
  const paths = [...files.keys(), TARBALL]
  const taken = paths.filter((path) => lstatSync(join(folder, path), { throwIfNoEntry: false }))
  if (taken.length > 0) {
    throw new Error(`${folder} already has ${taken.join(', ')}. Nothing was written. Name a new folder.`)
  }

  const scratch = mkdtempSync(join(tmpdir(), 'rondo-init-'))
  try {
    const tarball = await (await loadLauncher()).packInto(scratch)
    for (const path of paths) mkdirSync(dirname(join(folder, path)), { recursive: true })
    copyFileSync(join(scratch, tarball), join(folder, TARBALL))
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
  for (const [path, text] of files) writeFileSync(join(folder, path), text, { flag: 'wx' })
  return paths
}

/** Writes a new project, or nothing if one of its files is there already. */
export async function init(directory: string, options: { json?: boolean }): Promise<number> {
  const folder = resolve(directory)
  try {
    const files = await create(folder)
    const enter = folder === process.cwd() ? [] : [`cd ${/^[\w./-]+$/.test(directory) ? directory : `"${directory}"`}`]
    const list = (lines: string[]) => lines.map((line) => `  ${line}`).join('\n')
    const next = [...enter, 'npm install', 'npm test', 'npm run dev']
    console.log(
      options.json
        ? stringifyJson({ directory: folder, files })
        : `Created in ${folder}:\n${list(files)}\n\nNext:\n${list(next)}`,
    )
    return 0
  } catch (error) {
    console.error(error instanceof Error ? error.message : error)
    return 1
  }
}
