import type { Handler } from '../seam.ts'

// Leaves room in the default context window, which is measured in bytes.
const MAX_PATCH_BYTES = 40_000

type File = { path: string; lines: string[] }

function pathIn(line: string): string | undefined {
  const named =
    /^diff --git .*? "?b\/(.+?)"?$/.exec(line.slice(0, 1_000))?.[1] ??
    /^(?:\+\+\+|---) "?(?:[ab]\/)?([^\t"]+)/.exec(line)?.[1]
  return named === '/dev/null' ? undefined : named?.trim()
}

/** Lenient, since diffs pasted into a chat often lack headers or have wrong line counts. No line is dropped. */
function filesIn(diff: string): File[] {
  const lines = diff.replace(/^\uFEFF/, '').split(/\r?\n/)
  const isGit = lines.some((line) => line.startsWith('diff --git '))
  const files: File[] = [{ path: '(unnamed)', lines: [] }]
  for (const [index, line] of lines.entries()) {
    const [next = '', third = ''] = lines.slice(index + 1, index + 3)
    const opens = isGit
      ? line.startsWith('diff --git ')
      : line.startsWith('--- ') && next.startsWith('+++ ') && third.startsWith('@@')
    if (opens) files.push({ path: (isGit ? undefined : pathIn(next)) ?? pathIn(line) ?? '(unnamed)', lines: [] })
    files.at(-1)?.lines.push(line)
  }
  // What comes before the first file, such as a commit's message, goes with that file.
  const [preamble, first] = files
  if (!preamble || !first) return files
  first.lines = [...preamble.lines, ...first.lines]
  return files.slice(1)
}

function inParts({ path, lines }: File, room: Uint8Array) {
  const parts = []
  for (let rest = lines.join('\n').trimEnd(); rest; ) {
    const { read } = new TextEncoder().encodeInto(rest.slice(0, MAX_PATCH_BYTES + 1), room)
    const lineEnd = rest.slice(0, read).lastIndexOf('\n') + 1
    const end = read < rest.length && lineEnd > read / 2 ? lineEnd : read
    parts.push({ path, patch: rest.slice(0, end) })
    rest = rest.slice(end)
  }
  return parts
}

const splitDiff: Handler<{ diff: string }> = ({ diff }) => {
  const room = new Uint8Array(MAX_PATCH_BYTES)
  return { files: filesIn(diff).flatMap((file) => inParts(file, room)) }
}

export default splitDiff
