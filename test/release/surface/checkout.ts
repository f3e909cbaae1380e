import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import type { Surface } from './server.ts'

/** What a checkout's package and command offer, read without building them. */
export async function checkoutSurface(root: string): Promise<Surface> {
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  const surface: Surface = { 'npm scripts': Object.keys(manifest.scripts), 'npm programs': Object.keys(manifest.bin) }
  for (const [entry, { types }] of Object.entries<{ types?: string }>(manifest.exports)) {
    // The declarations in dist/types/ lie as their sources do.
    const source = types?.replace('dist/types/', '').replace(/\.d\.ts$/, '.ts')
    surface[`exports of ${entry.replace('.', 'rondo')}`] = source ? exportsOf(join(root, source)) : []
  }
  const commands = (await help(root)).split('Commands:')[1].split('\n\n')[0]
  for (const [, name] of commands.matchAll(/^ {2}(\w+)/gm))
    if (name !== 'help') surface[`rondo ${name}`] = name === 'dev' ? [] : flagsIn(await help(root, name))
  return surface
}

/** A type is given as `type Name`. */
function exportsOf(file: string): string[] {
  const text = readFileSync(file, 'utf8')
  const asType = (name: string) => (name.startsWith('type ') ? name : `type ${name}`)
  const declared = [...text.matchAll(/^export (?:declare |async )?(\w+)\*? (\w+)/gm)].map(([, kind, name]) =>
    ['type', 'interface'].includes(kind) ? asType(name) : name,
  )
  const listed = [...text.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(([, isType, list]) => {
    const names = list.split(',').map((item) => item.trim().replace(/\w+ as /, ''))
    return names.filter(Boolean).map((name) => (isType ? asType(name) : name))
  })
  const passedOn = [...text.matchAll(/^export (type )?\* from '(.+)'/gm)].flatMap(([, isType, path]) =>
    exportsOf(join(dirname(file), path)).map((name) => (isType ? asType(name) : name)),
  )
  return [...declared, ...listed, ...passedOn]
}

async function help(root: string, ...command: string[]): Promise<string> {
  const program = `await (await import('./src/cli/main.ts')).main(${JSON.stringify([...command, '--help'])})`
  const options = { cwd: root, env: {} }
  return (await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options)).stdout
}

/** Flags, the variables that stand in for them, and the positions of arguments. */
function flagsIn(text: string): string[] {
  const flags = [...text.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap((match) => match.slice(1).filter(Boolean))
  const positions = /\[options\](.*)/.exec(text)[1].split(' ').filter(Boolean)
  return [...flags, ...(text.match(/RONDO_\w+/g) ?? []), ...positions.map((_, index) => `argument ${index + 1}`)]
}
