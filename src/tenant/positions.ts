// A position is a run's place in the list, and a later run has a greater one. A filter is answered by walking down
// several indexes together, each skipping to where the others are, so its work follows the rarest of its conditions.

/**
 * Gives the greatest position that is below `bound`, or undefined if there is none. Each call's bound must be no greater
 * than that of the call before.
 */
export type Positions = (bound: string) => string | undefined

/** Sorts after every position, and after each of its characters. */
export const END = '~'

const MAX_READ = 1024
// About as many rows as take the time of one more query.
const CHEAP_READ = 32

/**
 * The positions in an index, of which `read` gives the greatest few below a bound. It reads further ahead while what it
 * has read is used, and little while it is skipped.
 */
export function fromIndex(read: (bound: string, limit: number) => string[]): Positions {
  let ahead: string[] = []
  let used = 0
  let reads = 0
  let isLast = false
  return (bound) => {
    const before = ahead.length
    while (ahead.length > 0 && (ahead.at(-1) ?? '') >= bound) ahead.pop()
    if (ahead.length < before) used++
    if (ahead.length === 0 && !isLast) {
      const limit = Math.min(MAX_READ, Math.max((used - 1) * 4, Math.min(Math.ceil(++reads / 3), CHEAP_READ)))
      ahead = read(bound, limit).reverse()
      isLast = ahead.length < limit
      used = 0
    }
    return ahead.at(-1)
  }
}

export const anyOf =
  (sets: Positions[]): Positions =>
  (bound) => {
    let greatest: string | undefined
    for (const set of sets) {
      const position = set(bound)
      if (position !== undefined && position > (greatest ?? '')) greatest = position
    }
    return greatest
  }

/** Needs at least one set. */
export const allOf =
  (sets: Positions[]): Positions =>
  (bound) => {
    let candidate: string | undefined
    for (let turn = 0, agreed = 0; agreed < sets.length; turn++) {
      // No position begins with another, so the only one from the candidate up to this bound is the candidate.
      const position: string | undefined = sets[turn % sets.length]?.(candidate ? candidate + END : bound)
      if (position === undefined) return undefined
      agreed = position === candidate ? agreed + 1 : 1
      candidate = position
    }
    return candidate
  }
