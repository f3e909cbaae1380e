import { Failure, invalidRequest } from '../base/failure.ts'
import { formatBytes, LIMITS } from '../base/limits.ts'
import type { FileInfo } from '../engine/dialogue.ts'
import type { Env } from '../platform/env.ts'
import { type FileBytes, type FileLabel, type FileStore, LoadedBytes } from '../protocols/files.ts'
import { type IdempotencyKey, keyName, keyReused } from './idempotency.ts'
import { usageOf } from './listing.ts'
import { admitWrite, type Caller, soleUserOf } from './ownership.ts'
import type { Runtime } from './runtime.ts'
import { digestOf } from './storage/files.ts'
import type { StoredFile } from './storage/schema.ts'
import type { Store } from './storage/store.ts'

// How files come into a conversation: as uploads, and from the calls of its runs.

type UploadReceipt = { file: string }

export const infoOf = ({ id, name, media_type, size }: StoredFile): FileInfo => ({ id, name, media_type, size })

export function findFile({ files }: Store, id: string): StoredFile {
  const file = files.get(id)
  if (!file) throw new Failure('file_not_found', 'no such file in this conversation')
  return file
}

/** Throws a `Failure` unless the conversation has all of these files. */
export function checkFiles({ files }: Store, ids: string[]): void {
  const index = ids.findIndex((id) => !files.get(id))
  if (index < 0) return
  const [path, message] = [`files[${index}]`, 'no such file in this conversation. Upload it there first']
  throw invalidRequest(path, message)
}

/** A file that was uploaded for nobody belongs to the first user who sends it, and is exported and erased with them. */
export function claimFiles(store: Store, ids: string[], user: string | undefined): void {
  for (const file of ids.map((id) => findFile(store, id)))
    if (user !== undefined && file.user === undefined) store.files.put({ ...file, user })
}

/** `onWhole` returns the file to answer with. The one that arrived is kept only if it is that one. */
async function receive(
  runtime: Runtime,
  bytes: FileBytes,
  label: FileLabel,
  user: string | undefined,
  onWhole = (file: StoredFile) => file,
): Promise<FileInfo> {
  const { store } = runtime
  store.setMeta({ fileBytes: store.meta.fileBytes ?? 0 })
  const received = store.files.receive(bytes, label, user, (arrived) => {
    const file = onWhole(arrived)
    if (file.id !== arrived.id) return file
    store.addFile(file)
    runtime.touch()
    return file
  })
  runtime.settle()
  return infoOf(await received)
}

/** The stream's chunks. It fails if the stream breaks, or takes longer than an upload may. */
async function* chunksOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader()
  let isLate = false
  const cancel = () => reader.cancel().catch(() => undefined)
  const timer = setTimeout(() => {
    isLate = true
    void cancel()
  }, LIMITS.uploadMs)
  try {
    for (;;) {
      const read = await reader.read().catch(() => undefined)
      if (!read || isLate)
        throw new Failure('malformed_request', 'the upload was cut off, or took more than 10 minutes')
      if (read.done) return
      yield read.value
    }
  } finally {
    clearTimeout(timer)
    void cancel()
  }
}

/** Stores an upload. A repeat of one with the same key and bytes gets the first one's file. */
export async function upload(
  runtime: Runtime,
  caller: Caller,
  stream: ReadableStream<Uint8Array>,
  label: FileLabel,
  key: IdempotencyKey | undefined,
): Promise<FileInfo> {
  const { store } = runtime
  const original = ({ file: id }: UploadReceipt, sha256: string) => {
    const file = findFile(store, id)
    if (file.sha256 !== sha256) throw keyReused()
    return file
  }
  const earlier = store.keys.find<UploadReceipt>(key)
  if (earlier) return infoOf(original(earlier, await digestOf(chunksOf(stream))))

  admitWrite(store, caller)
  try {
    return await receive(runtime, chunksOf(stream), label, caller.user ?? soleUserOf(store) ?? undefined, (file) => {
      const meanwhile = store.keys.find<UploadReceipt>(key)
      if (meanwhile) return original(meanwhile, file.sha256)
      store.keys.save<UploadReceipt>(key, { file: file.id })
      return { ...file, key: key && keyName(key) }
    })
  } catch (thrown) {
    // The conversation may have been made for this upload alone.
    await runtime.settleOrErase()
    throw thrown
  }
}

/** While a token's run is under way, throws a `Failure` if its user's files have reached their limit. */
async function checkRoom({ store }: Runtime, env: Env, user: string | undefined): Promise<void> {
  if (user === undefined || !store.open.values().some(({ fromToken }) => fromToken)) return
  const { fileBytes } = await usageOf(env, { tenant: store.meta.tenant, user })
  if (fileBytes >= LIMITS.userFileBytes)
    throw new Failure(
      'invalid_output',
      `the answer is a file, and this user has the limit of ${formatBytes(LIMITS.userFileBytes)} of files`,
    )
}

/** The conversation's files, as its runs' calls use them. */
export const fileStoreOf = (runtime: Runtime, env: Env): FileStore => ({
  get: (id) => runtime.store.files.get(id),
  read: (file) => runtime.store.files.read(file),
  save: (bytes, label, user) => checkRoom(runtime, env, user).then(() => receive(runtime, bytes, label, user)),
  loaded: new LoadedBytes(),
})
