import * as z from 'zod'
import type { FileInfo } from '../../client/index.ts'

const fileShape = z.object({
  id: z.string().startsWith('file_'),
  name: z.string(),
  media_type: z.string(),
  size: z.number(),
})

const MAX_DEPTH = 20

function described(value: unknown, depth: number): FileInfo[] {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return []
  const file = 'media_type' in value && fileShape.safeParse(value).data
  return file ? [file] : Object.values(value).flatMap((part) => described(part, depth + 1))
}

/** The files that are described anywhere in a value, such as a tool's result, each once. */
export const filesIn = (value: unknown): FileInfo[] => [
  ...new Map(described(value, 0).map((file) => [file.id, file])).values(),
]

export function sizeText(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`
}
