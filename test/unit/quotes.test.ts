import { expect, it } from 'vitest'
import { stringifyJson } from '../../src/base/json-text.ts'
import { decode, encode } from '../../src/conversation/storage/codec.ts'
import { extractQuotes, restoreQuotes } from '../../src/conversation/storage/quotes.ts'

const messages = Array.from({ length: 200 }, (_, n) => ({ n: n === 7 ? 2n ** 60n + 1n : n, text: `😀 message ${n}` }))
const facts = Object.fromEntries([...messages.map(({ text }, n) => [`k${n}`, text]), ['__proto__', 1], ['5', 2]])
const notes = messages.map(({ text }) => text).join('\n')
const channels = { messages, facts, notes, chat: { turn: 1, list: messages.toReversed() } }

const values = {
  'a list': messages,
  'a copy of a list': structuredClone(messages),
  'a list between other items': [{ role: 'system' }, ...messages, [1], null],
  'an earlier value of a list': messages.slice(0, -3),
  'a list in a map': { turn: 2, list: [...channels.chat.list, 'more'] },
  'a map with more members': { 3: 0, ...facts, last: [messages], missing: undefined },
  'a map under the key __proto__': Object.fromEntries([['__proto__', facts]]),
  text: `Notes: ${notes}\n`,
  'text that differs inside a surrogate pair': `${notes.slice(0, notes.lastIndexOf('😀'))}😁`,
  'a list as JSON text': `History: ${stringifyJson([...messages, 1])}`,
}

function roundTrip(value) {
  const original = { value, again: [value] }
  const text = stringifyJson(original)
  const { bytes, length } = encode(extractQuotes(original, channels))
  const { entry, quotes } = decode(bytes).entry
  restoreQuotes(quotes, channels)
  expect([stringifyJson(entry), stringifyJson(original)]).toEqual([text, text])
  return length
}

it.each(Object.entries(values))('stores %s as a quote, and reads it back the same', (_, value) => {
  expect(roundTrip(value)).toBeLessThan(600)
})

it('does not take a value for one with its keys in another order', () => {
  expect(roundTrip(messages.map(({ n, text }) => ({ text, n })))).toBeGreaterThan(5_000)
})

const kept = [notes.slice(0, 300), notes.slice(1_000, 1_400), 'short'].map((text, chat) => ({ place: { chat }, text }))
const [asked, answered] = kept.map(({ text }) => text)

it.each([
  asked,
  `User: ${asked}\nAssistant: ${answered.slice(0, 150)} [cut] short`,
  answered + asked,
  `${asked.slice(0, asked.lastIndexOf('😀'))}😁`,
])('stores text that holds the start of kept texts as pieces, and reads it back the same (%#)', (text) => {
  const original = { text, again: [text] }
  const extracted = extractQuotes(original, {}, kept)
  expect(stringifyJson(extracted)).not.toContain('message')
  const { entry, quotes } = decode(encode(extracted).bytes).entry
  restoreQuotes(quotes, {}, ({ chat }) => kept[chat].text)
  expect([entry, original]).toEqual(Array(2).fill({ text, again: [text] }))
})
