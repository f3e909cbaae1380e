import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { CODE_FILE } from '../../../scripts/project/code.ts'
import { type Collection, collect, FOLDER, generate } from '../../../scripts/project/collect.ts'

const POLL_MS = 300

/** The project's files and their change times. `fs.watch` would miss a folder that is made later or replaced by Git. */
function fingerprint(): string {
  const folders = [FOLDER, dirname(CODE_FILE)].filter(existsSync)
  const paths = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path)),
  )
  return paths.map((path) => `${path} ${statSync(path, { throwIfNoEntry: false })?.ctimeMs}`).join('\n')
}

async function load(previous?: Collection): Promise<Collection> {
  const collection = await collect(previous)
  generate(collection)
  for (const message of collection.messages) console.error(message)
  const names = collection.definitions.map(({ name }) => name).join(', ')
  if (!collection.isSound) console.error('A file with errors keeps its last good version, if it had one.')
  else if (names) console.log(`Loaded from ${FOLDER}/: ${names}`)
  return collection
}

/** Loads the project's definitions, and then again on each change for as long as the process lives. */
export async function watchDefinitions(): Promise<void> {
  let seen = fingerprint()
  let collection = await load()
  void (async () => {
    for (;;) {
      await setTimeout(POLL_MS, undefined, { ref: false })
      try {
        const now = fingerprint()
        if (now === seen) continue
        seen = now
        collection = await load(collection)
      } catch (error) {
        console.error(`Could not read ${FOLDER}/: ${error}`)
      }
    }
  })()
}
