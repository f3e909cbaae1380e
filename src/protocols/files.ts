import { Failure } from '../base/failure.ts'
import { LIMITS } from '../base/limits.ts'
import type { FileInfo } from '../engine/dialogue.ts'
import type { Secrets } from './secrets.ts'

export type FileBytes = Uint8Array | AsyncIterable<Uint8Array>
/** `media_type` may be a whole `Content-Type` header. */
export type FileLabel = { name?: string; media_type?: string }

/** The files of the conversation that makes a call. */
export interface FileStore {
  get(id: string): (FileInfo & { charset?: string }) | undefined
  read(file: FileInfo): Iterable<Uint8Array>
  save(bytes: FileBytes, label: FileLabel, user: string | undefined): Promise<FileInfo>
  loaded: LoadedBytes
}

/** Has model requests wait their turn, so that together they hold no more bytes of files than one of them may. */
export class LoadedBytes {
  #bytes = 0
  #freed = Promise.withResolvers<void>()

  async hold<T>(bytes: number, use: () => Promise<T>): Promise<T> {
    while (this.#bytes + bytes > LIMITS.requestFileBytes) await this.#freed.promise
    this.#bytes += bytes
    try {
      return await use()
    } finally {
      this.#bytes -= bytes
      this.#freed.resolve()
      this.#freed = Promise.withResolvers()
    }
  }
}

/** The same bytes, which fail if they hold a secret. A mask in its place would damage the file. */
export async function* withoutSecrets(bytes: FileBytes, secrets: Secrets): AsyncGenerator<Uint8Array> {
  const holdsSecret = secrets.scanner()
  for await (const chunk of bytes instanceof Uint8Array ? [bytes] : bytes) {
    if (holdsSecret(chunk))
      throw new Failure('invalid_output', "the file holds one of the call's secrets, so it was not kept")
    yield chunk
  }
}
