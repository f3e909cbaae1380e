import assert from 'node:assert/strict'
import { chownSync } from 'node:fs'
import { join } from 'node:path'
import { DBOS } from '@dbos-inc/dbos-sdk'
import pg from 'pg'
import { callService, launch, serve, settings, whenReady } from './peer.js'

const { stateDir, bin, user } = settings

const loop = DBOS.registerWorkflow(
  async ({ rounds }) => {
    let n = 0
    while (n < rounds) n = await DBOS.runStep(async () => n + 1, { name: 'step' })
    return n
  },
  { name: 'loop' },
)

const calls = DBOS.registerWorkflow(
  async ({ rounds, url }) => {
    let n = 0
    for (; n < rounds; n++) await DBOS.runStep(() => callService(url, n), { name: 'call' })
    return n
  },
  { name: 'calls' },
)

const fan = DBOS.registerWorkflow(
  async ({ items }) => {
    const steps = items.map((item) => DBOS.runStep(async () => item * 2, { name: 'double' }))
    return (await Promise.allSettled(steps)).map(({ value }) => value)
  },
  { name: 'fan' },
)

// DBOS keeps nothing between workflows, so messages go in a table. A step that runs again finds its row there.
const MESSAGES = `CREATE TABLE messages (
  run text PRIMARY KEY, conversation text, position integer, body text, UNIQUE (conversation, position))`
const APPEND = `INSERT INTO messages
  SELECT $1, $2, coalesce(max(position), 0) + 1, $3 FROM messages WHERE conversation = $2
  ON CONFLICT (run) DO UPDATE SET run = excluded.run RETURNING position`

const turn = DBOS.registerWorkflow(
  ({ text }, conversation) => DBOS.runStep(() => ask(APPEND, [DBOS.workflowID, conversation, text]), { name: 'add' }),
  { name: 'turn' },
)

// It listens only on a socket in `stateDir`, which no other user can enter. SIGQUIT ends it without a checkpoint.
const options = { ...user, killSignal: 'SIGQUIT' }
if (user) chownSync(stateDir, user.uid, user.gid)
await launch(join(bin, 'initdb'), ['-D', 'data', '-U', 'bench', '--auth=trust', '--no-locale', '-E', 'UTF8'], options)
launch(join(bin, 'postgres'), ['-D', 'data', '-k', stateDir, '-c', 'listen_addresses='], options)

const connectionString = `postgresql://bench@localhost/postgres?host=${encodeURIComponent(stateDir)}`
const pool = new pg.Pool({ connectionString })
const ask = async (text, values) => (await pool.query({ text, values, rowMode: 'array' })).rows[0]?.[0]
await whenReady(() => ask('SELECT 1'))
await ask(MESSAGES)
for (const name of ['fsync', 'synchronous_commit']) assert.equal(await ask(`SHOW ${name}`), 'on', name)

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: connectionString, enableOTLP: false, logLevel: 'error' })
await DBOS.launch()
await serve({ loop, calls, fan, turn, size: async () => Number(await ask("SELECT pg_database_size('postgres')")) })
