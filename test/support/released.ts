import { mkdtemp, readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { filesIn, unpack } from '../release/stored/archive.ts'
import { HELD, startOutside, VARS } from '../release/stored/outside.ts'
import { type Build, buildWorker } from './build.ts'
import { type Rondo, startRondo, type Vars } from './server.ts'

const CLASSES = ['Conversation', 'Tenant', 'UserMemory', 'ProviderHealth', 'BecknMailbox']

/**
 * Starts today's Worker on the data that the release stored (`release/stored/scenario.ts` says what is there).
 * Whatever the date, the Worker's clock goes on from the moment at which the release was killed, so alarms wake the
 * objects that had work in hand. Calls that were in flight get no answer until `answerHeldCalls`.
 */
export async function startOnReleasedData(options: { entry?: string; vars?: Vars } = {}) {
  const build = await withClock(await buildWorker(options.entry))
  const stateDir = await mkdtemp(join(tmpdir(), 'rondo-released-'))
  const recording = unpack(stateDir)
  const outside = await startOutside(() => rondo)
  const holds = HELD.map((path) => outside.hold(path))

  let behindMs = Date.now() - recording.killedAt
  delayAlarms(stateDir, behindMs)
  const vars = { ...VARS, ...options.vars, CLOCK_BEHIND_MS: String(behindMs) }
  const rondo: Rondo = await startRondo({ build, stateDir, vars, outbound: outside.url })

  return {
    rondo,
    outside,
    recording,
    answerHeldCalls() {
      for (const held of holds) held.release()
    },
    /** Kills the Worker, and starts it again with its clock this much further on. */
    async skip(ms: number) {
      await rondo.kill()
      behindMs -= ms
      delayAlarms(stateDir, -ms)
      await rondo.restart({ vars: { CLOCK_BEHIND_MS: String(behindMs) } })
    },
    stop: () => rondo.stop().finally(outside.stop),
  }
}

async function withClock(build: Build): Promise<Build> {
  const main = `./${build.modules[0].path}`
  const entry = [
    `import { onClock } from './clock.js'`,
    `import * as worker from '${main}'`,
    'export default worker.default',
    ...CLASSES.map((name) => `export const ${name} = onClock(worker.${name})`),
  ].join('\n')
  const clock = await readFile(join(import.meta.dirname, '../release/stored/clock.js'), 'utf8')
  const modules: Build['modules'] = [
    { type: 'ESModule', path: 'with-clock.js', contents: entry },
    { type: 'ESModule', path: 'clock.js', contents: clock },
  ]
  return { ...build, modules: [...modules, ...build.modules] }
}

/** workerd keeps an alarm, in nanoseconds, both in its object's database and in one for the whole class. */
function delayAlarms(stateDir: string, ms: number) {
  const updates = {
    _cf_ALARM: 'UPDATE _cf_ALARM SET scheduled_time = scheduled_time + ?',
    _cf_METADATA: 'UPDATE _cf_METADATA SET value = value + ? WHERE key = 1',
  }
  for (const file of filesIn(join(stateDir, 'v3/do')).filter((file) => file.endsWith('.sqlite'))) {
    using database = new DatabaseSync(file)
    for (const [table, sql] of Object.entries(updates))
      if (database.prepare('SELECT 1 FROM sqlite_schema WHERE name = ?').get(table))
        database.prepare(sql).run(BigInt(ms) * 1_000_000n)
  }
}
