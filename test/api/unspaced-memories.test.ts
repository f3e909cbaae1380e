import { DatabaseSync } from 'node:sqlite'
import { inflateRawSync } from 'node:zlib'
import { afterAll, describe, expect, it } from 'vitest'
import { whileStopped } from '../support/remains.ts'
import { startRondo } from '../support/server.ts'
import { databaseFiles } from '../support/storage.ts'
import { chain } from '../support/workflows.ts'

const rondo = await startRondo()
afterAll(rondo.stop)

const MEMORIES = {
  tea: '我每天早上喜欢喝绿茶',
  phone: '她的iPhone手机坏了',
  cat: '私は東京で猫を飼っています',
  coffee: '毎朝コーヒーを飲みます',
  rice: 'ฉันชอบกินข้าวผัดทุกวัน',
  white: 'รถของเขาสีขาว',
  english: 'Asha drinks green tea',
}
const QUERIES = [
  ['绿茶', 'tea'],
  ['茶', 'tea'],
  ['我喜欢喝什么？', 'tea'],
  ['iphone', 'phone'],
  ['手机', 'phone'],
  ['猫', 'cat'],
  ['東京はどこですか', 'cat'],
  ['ｺｰﾋｰ', 'coffee'],
  // These two words differ by a tone mark alone.
  ['ข้าว', 'rice'],
  ['ขาว', 'white'],
  ['ชอบกินอะไร', 'rice'],
  ['drinking', 'english'],
  ['京都', undefined],
]

/** Leaves every object's memories as the first release did: stored and indexed as plain text, and without the key that says so. */
function indexAsReleased(stateDir: string, className: string) {
  for (const file of databaseFiles(stateDir, className)) {
    using database = new DatabaseSync(file)
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'memories'").get()) continue
    database.function('inflate', (blob) => inflateRawSync(blob).toString())
    database.exec("UPDATE memories SET text = inflate(text) WHERE typeof(text) = 'blob'")
    database.exec("INSERT INTO memory_words (memory_words) VALUES ('rebuild')")
    expect(database.prepare("DELETE FROM _cf_KV WHERE key = 'memories/plain'").run().changes).toBe(1)
  }
}

describe.each([
  ['conversation', 'Conversation'],
  ['user', 'UserMemory'],
])('%s memories in a script without spaces', async (scope, className) => {
  const writer = { type: 'transform', memory: { write: { text: '${ input.text }', scope } } }
  const reader = { type: 'transform', memory: { read: { query: '${ input.text }', scope } } }
  await rondo.publish('workflows', chain(`write_${scope}`, { writer }))
  await rondo.publish('workflows', chain(`read_${scope}`, { reader }, { output: '${ memory.reader.map(m, m.text) }' }))
  const who = { conversation_id: scope, user_id: scope }
  const write = async (text) => expect((await rondo.run(`write_${scope}`, { text }, who)).error).toBeNull()
  const read = async (text) => (await rondo.run(`read_${scope}`, { text }, who)).output

  async function expectRecall() {
    for (const [query, name] of QUERIES) expect(await read(query), query).toEqual(name ? [MEMORIES[name]] : [])
  }

  it('are recalled by one of their words', async () => {
    for (const text of Object.values(MEMORIES)) await write(text)
    await expectRecall()
  })

  it('are recalled if the first release stored them, beside new ones', async () => {
    await whileStopped(rondo, (dir) => indexAsReleased(dir, className))
    await write('明天去上海开会')
    await expectRecall()
    expect(await read('上海')).toEqual(['明天去上海开会'])
  })

  it('are indexed again over several searches if there are very many', async () => {
    for (let count = 0; count < 21; count++) await write(`${count}`.padEnd(100_000, ' x'))
    await whileStopped(rondo, (dir) => indexAsReleased(dir, className))
    expect([await read('绿茶'), await read('绿茶')]).toEqual([[], [MEMORIES.tea]])
  })
})
