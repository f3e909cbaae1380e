const [OPEN, CLOSE] = ['<think>', '</think>']

export type Piece = { type: 'text' | 'reasoning'; text: string }

/** The length of the longest ending of `text` that `tag` starts with. */
function overlap(text: string, tag: string): number {
  let length = Math.min(text.length, tag.length - 1)
  while (length > 0 && !text.endsWith(tag.slice(0, length))) length--
  return length
}

/**
 * Separates a leading `<think>` block from the rest of a streamed answer, wherever the chunks divide its tags. A tag
 * later in the answer is text, since the answer may be about such tags.
 */
export class ThinkTags {
  #place: 'start' | 'inside' | 'after' | 'text' = 'start'
  /** What may turn out to be part of a tag. */
  #held = ''

  write(chunk: string): Piece[] {
    const text = this.#held + chunk
    this.#held = ''
    switch (this.#place) {
      case 'start': {
        const trimmed = text.trimStart()
        if (trimmed.startsWith(OPEN)) return this.#goOn('inside', trimmed.slice(OPEN.length))
        if (!OPEN.startsWith(trimmed)) return this.#goOn('text', text)
        this.#held = text
        return []
      }
      case 'inside': {
        const end = text.indexOf(CLOSE)
        if (end >= 0)
          return [
            { type: 'reasoning', text: text.slice(0, end) },
            ...this.#goOn('after', text.slice(end + CLOSE.length)),
          ]
        const settled = text.length - overlap(text, CLOSE)
        this.#held = text.slice(settled)
        return [{ type: 'reasoning', text: text.slice(0, settled) }]
      }
      case 'after':
        return text.trim() ? this.#goOn('text', text.trimStart()) : []
      case 'text':
        return [{ type: 'text', text }]
    }
  }

  /** What is still held when the answer ends. */
  flush(): Piece {
    return { type: this.#place === 'inside' ? 'reasoning' : 'text', text: this.#held }
  }

  #goOn(place: 'inside' | 'after' | 'text', rest: string): Piece[] {
    this.#place = place
    return this.write(rest)
  }
}
