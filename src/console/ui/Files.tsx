import { useMutation, useQuery } from '@tanstack/react-query'
import { createContext, use, useEffect, useState } from 'react'
import type { FileInfo } from '../../client/index.ts'
import { api } from '../api.ts'
import { ErrorBox } from './ErrorBox.tsx'
import { sizeText } from './file-info.ts'
import './files.css'

// A blob's address has the console's origin. So a blob is given only a type that can hold no script, which SVG can.
const PICTURE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']
const DOWNLOAD_TYPE = 'application/octet-stream'
const DOWNLOAD_START_MS = 60_000

/** The id of the conversation that the files belong to. */
export const FilesHome = createContext('')

const addressOf = (bytes: Blob, type: string) => URL.createObjectURL(new Blob([bytes], { type }))

function Picture({ file: { id, name, media_type } }: { file: FileInfo }) {
  const conversation = use(FilesHome)
  const { data: bytes } = useQuery({
    queryKey: ['file', conversation, id],
    queryFn: ({ signal }) => api.files.download(conversation, id, { signal }),
    staleTime: 'static',
  })
  const [address, setAddress] = useState<string>()
  useEffect(() => {
    if (!bytes) return
    const made = addressOf(bytes, media_type)
    setAddress(made)
    return () => URL.revokeObjectURL(made)
  }, [bytes, media_type])
  return address && <img src={address} alt={name} onError={() => setAddress(undefined)} />
}

function Download({ file: { id, name, size } }: { file: FileInfo }) {
  const conversation = use(FilesHome)
  const saving = useMutation({
    async mutationFn() {
      const href = addressOf(await api.files.download(conversation, id), DOWNLOAD_TYPE)
      Object.assign(document.createElement('a'), { href, download: name }).click()
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS)
    },
  })
  return (
    <>
      <button type="button" onClick={() => saving.isPending || saving.mutate()}>
        Download {name} <span className="muted small">{sizeText(size)}</span>
      </button>
      <ErrorBox error={saving.error} />
    </>
  )
}

export function Files({ files }: { files: FileInfo[] }) {
  if (files.length === 0) return null
  return (
    <ul className="files" aria-label="Files">
      {files.map((file) => (
        <li key={file.id}>
          {PICTURE_TYPES.includes(file.media_type) && <Picture file={file} />}
          <Download file={file} />
        </li>
      ))}
    </ul>
  )
}
