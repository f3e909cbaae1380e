const BETWEEN_REPLIES = '\n\n'
const STARTS_AGAIN = '[The answer was interrupted, and starts again.]'

/**
 * A turn's replies as one text, for a wire format that cannot take text back. Each method returns what to append.
 * When an attempt at a reply fails, the next one is passed over for as long as it repeats what was shown. If it says
 * something else, it is shown whole after a notice.
 */
export class AppendOnlyText {
  /** What has been shown of the current reply. */
  #shown = ''
  #isEmpty = true

  /** Takes partial output, which belongs at `offset` in its attempt's text. */
  write(text: string, offset: number): string {
    const overlap = this.#shown.slice(offset, offset + text.length)
    if (text.startsWith(overlap)) return this.#append(text.slice(overlap.length))
    return this.#startAgain(this.#shown.slice(0, offset) + text)
  }

  /** Takes the whole text of a reply. Whatever follows is a new paragraph. */
  finish(text: string): string {
    const added = text.startsWith(this.#shown) ? this.write(text, 0) : this.#startAgain(text)
    this.#shown = ''
    return added
  }

  #append(text: string): string {
    if (!text) return ''
    const gap = this.#shown || this.#isEmpty ? '' : BETWEEN_REPLIES
    this.#shown += text
    this.#isEmpty = false
    return gap + text
  }

  #startAgain(text: string): string {
    this.#shown = ''
    return BETWEEN_REPLIES + STARTS_AGAIN + this.#append(text)
  }
}
