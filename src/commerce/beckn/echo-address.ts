// Sellers shorten, extend, reorder and abbreviate an address, so it cannot be compared letter for letter.

const wordsOf = (text: string): string[] => text.toLowerCase().match(/\p{N}+|[\p{L}\p{M}]+/gu) ?? []

/** Six digits are a postal code, which is compared by itself. */
const isNumber = (word: string) => /^\p{N}{1,5}$/u.test(word)

/** The stretches of an address that the other one lacks, each by the two shared words that it stands between. */
function gapsIn(words: string[], other: Set<string>): Map<string, string> {
  const gaps = new Map<string, string>()
  let [before, gap] = ['', '']
  for (const word of words) {
    if (!other.has(word)) {
      gap += word
      continue
    }
    // What opens an address before a number only labels it, as in "Flat 14" and "No. 14".
    if (gap && (before || !isNumber(word))) gaps.set(`${before} ${word}`, gap)
    before = word
    gap = ''
  }
  return gaps
}

/** Whether `short` may stand for `long`, as "Rd" does for "Road", and "Bengaluru" for "Bangalore". */
function standsFor(short: string, long: string): boolean {
  let from = 0
  for (const consonant of short.replace(/[aeiou]/g, '')) {
    from = long.indexOf(consonant, from) + 1
    if (from === 0) return false
  }
  return short[0] === long[0]
}

/** It is another address if a number is replaced, or a name between the same neighbours, or half of the words. */
export function isOtherAddress(given: string | undefined, echoed: string | undefined): boolean {
  if (!given || !echoed) return false
  const [ourWords, theirWords] = [wordsOf(given), wordsOf(echoed)]
  const [ours, theirs] = [new Set(ourWords), new Set(theirWords)]
  const [lost, gained] = [[...ours.difference(theirs)], [...theirs.difference(ours)]]
  if (lost.some(isNumber) && gained.some(isNumber)) return true
  if (ours.size - lost.length <= Math.min(lost.length, gained.length)) return true
  const theirGaps = gapsIn(theirWords, ours)
  return [...gapsIn(ourWords, theirs)].some(([neighbours, ourGap]) => {
    const theirGap = theirGaps.get(neighbours)
    return theirGap !== undefined && !standsFor(ourGap, theirGap) && !standsFor(theirGap, ourGap)
  })
}
