import { hash } from 'node:crypto'
import { expect, it } from 'vitest'
import { decode, encode } from '../../src/conversation/storage/codec.ts'
import { DICTIONARY } from '../../src/conversation/storage/dictionary.ts'
import { diff, Patcher } from '../../src/conversation/storage/patch.ts'
import { seeded } from './simulation.ts'

const MARK = '\u0001'
const KEYS = [
  'a',
  'b',
  'c',
  '0',
  '7',
  '01',
  '4294967294',
  '4294967295',
  '',
  '__proto__',
  'constructor',
  'length',
  'toJSON',
  MARK,
]
const TEXTS = ['', MARK, `${MARK}0`, MARK + MARK, '\ud800', '😀', 'x'.repeat(64), MARK.repeat(63), MARK.repeat(64)]

/** Values are frozen, so that any attempt to change one throws. Some are met again, as the same object. */
function generator(seed) {
  const random = seeded(seed)
  const made = [null]
  const keep = (value) => made[made.push(Object.freeze(value)) - 1]
  const some = (make) => Array.from({ length: random.below(5) }, make)

  function fresh(depth) {
    if (depth === 0 || random.chance(0.25)) return random.pick([null, false, 0, 1.5, ...TEXTS])
    if (random.chance(0.15)) return random.pick(made)
    if (random.chance(0.4)) return keep(some(() => fresh(depth - 1)))
    return keep(Object.fromEntries(some(() => [random.pick(KEYS), fresh(depth - 1)])))
  }

  function changed(value) {
    if (random.chance(0.2)) return value
    if (typeof value !== 'object' || value === null || random.chance(0.05)) return fresh(2)
    const entries = Object.entries(value)
      .filter(() => random.chance(0.9))
      .map(([key, member]) => [key, random.chance(0.4) ? changed(member) : member])
    if (random.chance(0.4)) entries.splice(random.below(entries.length + 1), 0, [random.pick(KEYS), fresh(2)])
    if (random.chance(0.1)) entries.reverse()
    return keep(Array.isArray(value) ? entries.map(([, member]) => member) : Object.fromEntries(entries))
  }
  return { fresh, changed }
}

const stored = (value) => decode(encode(value).bytes).entry

function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen)
  return value
}

it('decodes what it encoded, with keys in their order', () => {
  for (let seed = 0; seed < 2000; seed++) {
    const value = generator(seed).fresh(5)
    for (const mayBeChat of [true, false])
      expect(JSON.stringify(decode(encode(value, mayBeChat).bytes).entry), `seed ${seed}`).toBe(JSON.stringify(value))
  }
})

it('stores a shared value once', () => {
  const [list, text] = [Array.from({ length: 100 }, (_, index) => index), 'x'.repeat(1000)]
  const entry = [list, text, { list, text }]
  expect(encode(entry).length).toBeLessThan(JSON.stringify([list, text]).length + 50)
  const restored = stored(entry)
  expect(restored[2].list).toBe(restored[0])
})

it('reads an entry of format 1, whose dictionary may never change', () => {
  const text = 'x'.repeat(64)
  expect(
    decode(Buffer.from('w5rIwa4D2w9ym6WFkaGhhbGRqaEl1sBEzbEwp8DsqqAQ4M3IMMtg0QH1mSnYawA=', 'base64')).entry,
  ).toEqual({
    stimulus: { type: 'start', at: 1798211832519 },
    events: [
      { type: 'run.started', data: { input: text } },
      { type: 'run.completed', data: { output: text } },
    ],
  })
  const ofFormat1 = DICTIONARY.subarray(-1_977)
  expect(hash('sha256', ofFormat1)).toBe('a37a2f31ebbc595163bdbf9e7e8718c9f1aa8a35c7b7268cab23c6092a7dbdbc')
  expect(hash('sha256', DICTIONARY)).toBe('e3b0fc9486b4dcd5d9eea5501b667221d531e186801d12291b0424736ba6cff6')
})

it('rebuilds each version from stored patches, changing neither the first nor the patches', () => {
  for (let seed = 0; seed < 1000; seed++) {
    const { fresh, changed } = generator(seed)
    const patcher = new Patcher()
    let value = fresh(4)
    let rebuilt = value
    for (let round = 0; round < 6; round++) {
      const next = changed(value)
      const patch = diff(value, next)
      if (patch) rebuilt = patcher.apply(rebuilt, frozen(stored(patch)))
      expect(JSON.stringify(rebuilt), `seed ${seed}, round ${round}`).toBe(JSON.stringify(next))
      value = next
    }
  }
})
