import { type Bindings, type Statement, wordFor } from './statement.ts'

/** Every fact of one length is filed under the first slot, and under one more for each word in its place. */
export const slotsOf = ({ words }: Statement): string[] => [
  `${words.length}`,
  ...words.map((word, at) => `${words.length} ${at} ${word}`),
]

/** The slots that any fact matching this pattern is filed under. */
export const slotsFor = ({ words }: Statement, bindings: Bindings): string[] => [
  `${words.length}`,
  ...words.flatMap((word, at) => {
    const wanted = wordFor(word, bindings)
    return wanted === undefined ? [] : [`${words.length} ${at} ${wanted}`]
  }),
]

/** An index by which a fact is compared only with the conditions that it might match, and the reverse. */
export class SlotIndex<Item> {
  readonly #slots = new Map<string, Item[]>()

  add(slot: string, item: Item): void {
    const items = this.#slots.get(slot)
    if (items) items.push(item)
    else this.#slots.set(slot, [item])
  }

  get(slot: string): readonly Item[] {
    return this.#slots.get(slot) ?? []
  }

  /** The slot with the fewest items; the last such, since the first is the least specific. */
  emptiest(slots: string[]): string {
    return slots.reduce((best, slot) => (this.get(slot).length <= this.get(best).length ? slot : best))
  }
}
