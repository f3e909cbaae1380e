import type { Precondition } from '../catalog/entry.ts'

export const PRECONDITION_HEADERS = ['If-Match', 'If-None-Match']

export const etagOf = (version: string) => ({ etag: `"${version}"` })

// A weak tag counts, because Cloudflare weakens the tag of an answer that it compresses. So does a bare version.
const versionsIn = (header: string | null) =>
  header?.split(',').map((tag) => tag.trim().replace(/^(?:W\/)?"([^*]*)"$/, '$1'))

export const preconditionOf = ({ headers }: Request): Precondition => ({
  match: versionsIn(headers.get('if-match')),
  noneMatch: versionsIn(headers.get('if-none-match')),
})
