// Builds the console into dist/console, unless it is up to date. Wrangler runs this before every start and deploy.
import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'

const source = dirname(fileURLToPath(import.meta.url))
const root = join(source, '../..')
const target = join(root, 'dist/console')
const stamp = join(root, 'dist/console.hash')

const filesIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
    .sort()

function hashSources() {
  const folders = ['src/console', 'src/client', 'src/graph', 'src/base']
  const files = folders.flatMap((dir) => filesIn(join(root, dir)).map((file) => join(dir, file)))
  const hash = createHash('sha256')
  for (const file of [...files, 'package-lock.json'])
    if (existsSync(join(root, file))) hash.update(`${file}\0`).update(readFileSync(join(root, file)))
  return hash.digest('hex')
}

/** Moves the build in file by file, index.html last, so that a running server always finds a whole console. */
function moveIn(draft) {
  const files = filesIn(draft)
  for (const file of [...files.filter((file) => file !== 'index.html'), 'index.html']) {
    mkdirSync(dirname(join(target, file)), { recursive: true })
    renameSync(join(draft, file), join(target, file))
  }
  for (const file of filesIn(target)) if (!files.includes(file)) rmSync(join(target, file), { force: true })
}

async function buildIfStale() {
  const hash = hashSources()
  if (existsSync(join(target, 'index.html')) && existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return
  // With any other NODE_ENV, such as a test runner's, Vite would bundle React's development build.
  process.env.NODE_ENV = 'production'
  const { build } = await import('vite')
  mkdirSync(join(root, '.build'), { recursive: true })
  const draft = mkdtempSync(join(root, '.build', 'console-'))
  try {
    await build({ root: source, configLoader: 'native', logLevel: 'warn', build: { outDir: draft } })
    moveIn(draft)
    writeFileSync(stamp, hash)
  } finally {
    rmSync(draft, { recursive: true, force: true })
  }
}

// Wrangler needs the folder even when the console is skipped.
mkdirSync(target, { recursive: true })
if (!process.env.RONDO_SKIP_CONSOLE) await buildIfStale()
