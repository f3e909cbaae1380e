const DAMPING = 60

/** Reciprocal rank fusion: one order from several whose scores cannot be compared. Earlier rankings win ties. */
export function fuseRankings<T>(rankings: T[][]): T[] {
  const scores = new Map<T, number>()
  for (const ranking of rankings) {
    for (const [rank, item] of ranking.entries()) scores.set(item, (scores.get(item) ?? 0) + 1 / (DAMPING + rank))
  }
  return [...scores].sort(([, a], [, b]) => b - a).map(([item]) => item)
}
