/** The 32-bit FNV-1a hash of a text. It is quick and the same everywhere, but no defence against a chosen collision. */
export function fnv1a(text: string): number {
  let hash = 0x811c9dc5
  for (const char of text) hash = Math.imul(hash ^ char.charCodeAt(0), 0x01000193)
  return hash >>> 0
}
