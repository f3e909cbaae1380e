import { isObject, type Json, type JsonObject, own, toText } from '../../base/json.ts'
import { sizeOf } from '../../base/size.ts'
import type { Quote, TextPlace, TextQuote } from './schema.ts'

// A turn that passes its conversation's history to a call would store that history again, in every turn. So a list, map
// or text in a commit that holds the start of a conversation channel is stored as a quote of that channel instead.
// In the same way, a text that holds the start of a message, a summary or a memory quotes that.

/** A text that the conversation keeps for at least as long as the run that may quote it. */
export type KeptText = { place: TextPlace; text: string }

type Container = Record<string | number, unknown>
type Parts = Pick<Quote, 'count' | 'before' | 'after'>
type Source = { path: string[]; value: Json; bytes: number; entries: [string, Json][] }

const QUOTE_FROM_BYTES = 1_024
const MAX_SOURCES = 8
const MAX_PATH = 4
// How many items, such as a system message, may come before the quoted part of a list.
const MAX_LEADING_ITEMS = 16
const OPENING_LENGTH = 64
/** A shorter text takes less room than a quote of it. */
const QUOTE_FROM_LENGTH = 100

const knownSources = new WeakMap<JsonObject, Source[]>()

/** The largest of the channels and of the values in their maps. */
function sourcesIn(map: JsonObject, above: string[] = []): Source[] {
  const largest = <T extends { bytes: number }>(sources: T[]) =>
    sources.sort((a, b) => b.bytes - a.bytes).slice(0, MAX_SOURCES)
  const members = Object.entries(map).map(([key, value]) => ({ path: [...above, key], value, bytes: sizeOf(value) }))
  const large = largest(members.filter(({ bytes }) => bytes >= QUOTE_FROM_BYTES)).map((member) => ({
    ...member,
    entries: isObject(member.value) ? Object.entries(member.value) : [],
  }))
  const inner = large.flatMap(({ path, value }) =>
    isObject(value) && path.length < MAX_PATH ? sourcesIn(value, path) : [],
  )
  return largest([...large, ...inner])
}

/** Equal, with the keys of maps in the same order. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && sharedStart(a, b, 0) === a.length
  return isObject(a) && isObject(b) && isSame(Object.entries(a), Object.entries(b))
}

/** How much of the start of `source` is found at `at` in `sequence`. */
function sharedStart(source: ArrayLike<unknown>, sequence: ArrayLike<unknown>, at: number): number {
  const most = Math.min(source.length, sequence.length - at)
  let count = 0
  while (count < most && isSame(source[count], sequence[at + count])) count++
  return count
}

/** A quote is used only if it has at least half of its source. */
function splitList<T>(source: unknown[], list: T[]) {
  for (let at = 0; at <= MAX_LEADING_ITEMS && 2 * (list.length - at) >= source.length; at++) {
    const count = sharedStart(source, list, at)
    if (2 * count >= source.length) return { count, before: list.slice(0, at), after: list.slice(at + count) }
  }
  return undefined
}

function splitText(source: string, text: string): Parts | undefined {
  const at = text.indexOf(source.slice(0, OPENING_LENGTH))
  const count = at < 0 ? 0 : sharedStart(source, text, at)
  return 2 * count >= source.length ? { count, before: text.slice(0, at), after: text.slice(at + count) } : undefined
}

/** The text in pieces, if it holds the start of any kept text. Each of those is quoted at most once. */
function piecesOf(text: string, kept: KeptText[]): TextQuote['pieces'] | undefined {
  const same = kept.find((source) => source.text === text)
  if (same) return [{ ...same.place, count: text.length }]
  const pieces: TextQuote['pieces'] = [text]
  for (const source of kept) {
    for (const [index, piece] of pieces.entries()) {
      if (typeof piece !== 'string') continue
      const at = piece.indexOf(source.text.slice(0, QUOTE_FROM_LENGTH))
      if (at < 0) continue
      const count = sharedStart(source.text, piece, at)
      pieces.splice(index, 1, piece.slice(0, at), { ...source.place, count }, piece.slice(at + count))
      break
    }
  }
  return pieces.length > 1 ? pieces.filter((piece) => piece !== '') : undefined
}

/** Replaces the quotes in `entry` with null, without changing it, and lists them. */
export function extractQuotes<T extends object>(
  entry: T,
  channels: JsonObject,
  keptTexts: KeptText[] = [],
): { entry: T; quotes: (Quote | TextQuote)[] } {
  const quotes: (Quote | TextQuote)[] = []
  const kept = keptTexts.filter(({ text }) => text.length >= QUOTE_FROM_LENGTH)
  const sources = knownSources.get(channels) ?? sourcesIn(channels)
  knownSources.set(channels, sources)
  if (sources.length + kept.length === 0) return { entry, quotes }
  const texts = new Map<Source, string>()

  function split(source: Source, value: unknown): Parts | undefined {
    if (Array.isArray(value)) return Array.isArray(source.value) ? splitList(source.value, value) : undefined
    if (typeof value === 'string') {
      // A character takes at most six bytes of JSON, so shorter text cannot hold half of the source.
      if (value.length < QUOTE_FROM_BYTES / 2 || 12 * value.length < source.bytes) return undefined
      const text = texts.get(source) ?? toText(source.value)
      texts.set(source, text)
      return splitText(text, value)
    }
    const [key] = source.entries[0] ?? []
    if (key === undefined || !isObject(value) || !Object.hasOwn(value, key)) return undefined
    const parts = splitList(source.entries, Object.entries(value))
    return parts && { ...parts, before: Object.fromEntries(parts.before), after: Object.fromEntries(parts.after) }
  }

  // Each value is looked at once, so that what was shared before stays shared, and the codec stores it once.
  const seen = new Map<unknown, { copy: unknown; quote?: Omit<Quote, 'into' | 'key'> | Pick<TextQuote, 'pieces'> }>()
  function visit(value: unknown) {
    const known = seen.get(value)
    if (known) return known
    for (const source of sources) {
      const parts = split(source, value)
      if (!parts) continue
      const [before, after] = [withoutQuotes(parts.before), withoutQuotes(parts.after)]
      const found = { copy: null, quote: { path: source.path, count: parts.count, before, after } }
      seen.set(value, found)
      return found
    }
    const pieces = typeof value === 'string' && piecesOf(value, kept)
    const rest = pieces ? { copy: null, quote: { pieces } } : { copy: withoutQuotes(value), quote: undefined }
    seen.set(value, rest)
    return rest
  }

  function withoutQuotes<V>(value: V): V {
    if (typeof value !== 'object' || value === null) return value
    let into: Container | undefined
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const member = (value as Container)[key]
      const isLarge = typeof member === 'string' ? member.length >= QUOTE_FROM_LENGTH : typeof member === 'object'
      if (!isLarge) continue
      const { copy, quote } = visit(member)
      if (copy === member) continue
      into ??= (Array.isArray(value) ? [...value] : { ...value }) as Container
      into[key] = copy
      if (quote) quotes.push({ into, key, ...quote })
    }
    return (into ?? value) as V
  }

  return { entry: withoutQuotes(entry), quotes }
}

function join({ path, count, before, after }: Quote, channels: JsonObject): unknown {
  const source = path.reduce<Json>((map, key) => own(map as JsonObject, key) ?? null, channels)
  if (typeof before === 'string') return `${before}${toText(source).slice(0, count)}${after}`
  if (Array.isArray(before)) return before.concat((source as Json[]).slice(0, count), after)
  return {
    ...before,
    ...Object.fromEntries(Object.entries(source as JsonObject).slice(0, count)),
    ...(after as object),
  }
}

/** Fills in the quotes of an entry that has just been decoded. The codec has made each `into` a part of that entry. */
export function restoreQuotes(
  quotes: (Quote | TextQuote)[],
  channels: JsonObject,
  textAt: (place: TextPlace) => string,
): void {
  // The codec gives the quotes of one text the same list of pieces, so each text is read and put together once.
  const texts = new Map<TextQuote['pieces'], string>()
  function textOf({ pieces }: TextQuote) {
    const text =
      texts.get(pieces) ??
      pieces.map((piece) => (typeof piece === 'string' ? piece : textAt(piece).slice(0, piece.count))).join('')
    texts.set(pieces, text)
    return text
  }
  for (const quote of quotes) quote.into[quote.key] = 'pieces' in quote ? textOf(quote) : join(quote, channels)
}
