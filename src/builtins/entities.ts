import type { CallContext, Handler } from '../seam.ts'
import { requireShortText } from './limits.ts'
import { finders, type Span } from './text/finders.ts'

export type Entity = Span & { text: string }

/** The libraries take quadratic time on some texts, so they only ever see this much at once. */
const PIECE_CHARS = 2000

async function entities({ text }: { text: string }, { signal }: CallContext): Promise<{ entities: Entity[] }> {
  requireShortText(text)
  const found: Entity[] = []
  for (let offset = 0; offset < text.length; ) {
    if (offset > 0) {
      // A long text takes most of a second, during which a cancel must still get through.
      await new Promise((resolve) => setTimeout(resolve, 0))
      signal.throwIfAborted()
    }
    const piece = pieceAt(text, offset)
    for (const { type, start, end } of spansIn(piece)) {
      found.push({ text: piece.slice(start, end), type, start: offset + start, end: offset + end })
    }
    offset += piece.length
  }
  return { entities: found }
}

/** Ends at a line or a sentence if it can, else between words, so that an entity is seldom cut in two. */
function pieceAt(text: string, offset: number): string {
  const piece = text.slice(offset, offset + PIECE_CHARS)
  if (offset + PIECE_CHARS >= text.length) return piece
  for (const boundary of [/\n|(?<=\w{5})[.!?] /g, /\s/g]) {
    const last = [...piece.matchAll(boundary)].at(-1)
    if (last && last.index >= PIECE_CHARS / 4) return piece.slice(0, last.index + last[0].length)
  }
  return piece
}

function spansIn(piece: string): Span[] {
  const taken = new Uint8Array(piece.length)
  const spans: Span[] = []
  for (const span of finders.flatMap((find) => find(piece))) {
    if (taken.subarray(span.start, span.end).includes(1)) continue
    taken.fill(1, span.start, span.end)
    spans.push(span)
  }
  return spans.sort((a, b) => a.start - b.start)
}

export default entities satisfies Handler<{ text: string }>
