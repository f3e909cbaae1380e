export const clip = (text: string, max: number): string =>
  text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** "a, b and c", or "a, b and 7 more" when only the first of `total` are given. */
export function listed(items: readonly string[], total = items.length): string {
  const parts = total > items.length ? [...items, `${total - items.length} more`] : items
  return parts.length < 2 ? parts.join('') : `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}`
}
