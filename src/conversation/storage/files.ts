import { createHash, randomBytes } from 'node:crypto'
import { Failure } from '../../base/failure.ts'
import { LIMITS } from '../../base/limits.ts'
import { tooLarge } from '../../base/size.ts'
import { parseContentType, sniffType, UNKNOWN_TYPE } from '../../platform/media-type.ts'
import type { FileBytes, FileLabel } from '../../protocols/files.ts'
import type { StoredFile } from './schema.ts'

// Well within Cloudflare's 2 MB for a row. It is a multiple of three, so the parts' base64 can be joined.
const PART_BYTES = 3 * 2 ** 18

const fileKey = (id: string) => `file/${id}`
const partsKey = (id: string) => `bytes/${id}/`
/** Marks a file whose bytes are still arriving. Its value names the file's user. */
const arrivingKey = (id: string) => `arriving/${id}`

// curl sends the second for any `--data-binary`.
const SAYS_NOTHING = [UNKNOWN_TYPE, 'application/x-www-form-urlencoded']

/** The same bytes in parts of `PART_BYTES`. Each is valid only until the next is asked for. */
async function* inParts(bytes: FileBytes): AsyncGenerator<Uint8Array> {
  const part = new Uint8Array(PART_BYTES)
  let [filled, size] = [0, 0]
  for await (const chunk of bytes instanceof Uint8Array ? [bytes] : bytes) {
    size += chunk.length
    if (size > LIMITS.fileBytes) throw tooLarge('the file', LIMITS.fileBytes)
    for (let at = 0; at < chunk.length; ) {
      const piece = chunk.subarray(at, at + PART_BYTES - filled)
      part.set(piece, filled)
      at += piece.length
      filled = (filled + piece.length) % PART_BYTES
      if (filled === 0) yield part
    }
  }
  // A copy, since storage would write the whole buffer behind a view.
  if (filled > 0) yield part.slice(0, filled)
}

export async function digestOf(bytes: FileBytes): Promise<string> {
  const hash = createHash('sha256')
  for await (const part of inParts(bytes)) hash.update(part)
  return hash.digest('hex')
}

/** A conversation's files. Bytes are written and read a part at a time, so a whole file is never in memory. */
export class Files {
  readonly #kv: SyncKvStorage
  readonly #arriving = new Set<string>()

  constructor(kv: SyncKvStorage) {
    this.#kv = kv
  }

  get isReceiving(): boolean {
    return this.#arriving.size > 0
  }

  get(id: string): StoredFile | undefined {
    return this.#kv.get<StoredFile>(fileKey(id))
  }

  all(): StoredFile[] {
    return Array.from(this.#kv.list<StoredFile>({ prefix: fileKey('') }), ([, file]) => file)
  }

  put(file: StoredFile): void {
    this.#kv.put(fileKey(file.id), file)
  }

  /** Throws if the file is removed meanwhile, so that nobody takes a part of it for the whole. */
  *read({ id, size }: Pick<StoredFile, 'id' | 'size'>): Generator<Uint8Array> {
    for (let index = 0; index * PART_BYTES < size; index++) {
      const part = this.#kv.get<Uint8Array>(partsKey(id) + index)
      if (!part) throw new Failure('file_not_found', 'the file was deleted while it was being read')
      yield part
    }
  }

  /**
   * Writes the bytes, and then gives their record to `onWhole`. Unless that `put`s it, they are removed again.
   * `isReceiving` is true from the moment of the call.
   */
  async receive<T>(bytes: FileBytes, label: FileLabel, user: string | undefined, onWhole: (file: StoredFile) => T) {
    const id = `file_${randomBytes(16).toString('hex')}`
    const checkWanted = () => {
      if (!this.#kv.get(arrivingKey(id))) throw new Failure('file_not_found', 'the file was deleted as it arrived')
    }
    this.#arriving.add(id)
    this.#kv.put(arrivingKey(id), { user })
    try {
      const hash = createHash('sha256')
      let { mediaType, charset } = parseContentType(label.media_type)
      let size = 0
      for await (const part of inParts(bytes)) {
        checkWanted()
        if (size === 0 && SAYS_NOTHING.includes(mediaType)) mediaType = sniffType(part) ?? UNKNOWN_TYPE
        this.#kv.put(partsKey(id) + size / PART_BYTES, part)
        hash.update(part)
        size += part.length
      }
      checkWanted()
      const name = (label.name || 'file').slice(0, LIMITS.fileNameLength).toWellFormed()
      return onWhole({
        id,
        name,
        media_type: mediaType,
        charset,
        size,
        user,
        at: Date.now(),
        sha256: hash.digest('hex'),
      })
    } finally {
      this.#arriving.delete(id)
      if (this.get(id)) this.#kv.delete(arrivingKey(id))
      else this.#remove(id)
    }
  }

  /** Removes the bytes of files that have not arrived whole: all of them, as after a crash, or those of one user. */
  removeArriving(user?: string): void {
    for (const [key, arriving] of [...this.#kv.list<{ user?: string }>({ prefix: arrivingKey('') })])
      if (user === undefined || arriving.user === user) this.#remove(key.slice(arrivingKey('').length))
  }

  /** Returns the number of bytes that this frees. */
  removeOf(user: string): number {
    this.removeArriving(user)
    const files = this.all().filter((file) => file.user === user)
    for (const { id, key } of files) {
      this.#remove(id)
      if (key) this.#kv.delete(key)
    }
    return files.reduce((sum, { size }) => sum + size, 0)
  }

  #remove(id: string) {
    for (let index = 0; this.#kv.delete(partsKey(id) + index); ) index++
    this.#kv.delete(fileKey(id))
    this.#kv.delete(arrivingKey(id))
  }
}
