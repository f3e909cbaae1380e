import { useMutation } from '@tanstack/react-query'
import { useRef } from 'react'
import type { FileInfo } from '../../client/index.ts'
import { api } from '../api.ts'
import { sendOnce } from '../once.ts'
import { useSaved } from '../saved.ts'
import type { Said } from './deliver.ts'

export type Mode = Said['to']
type Content = { text: string; files: FileInfo[]; mode?: Mode }

const MAX_FILES = 20
const MAX_FILE_MIB = 20

export type Draft = ReturnType<typeof useDraft>

/** The message that is being written. Its files are uploaded as they are attached, so that they too outlast a reload. */
export function useDraft(conversation: string) {
  const [content = { text: '', files: [] }, save] = useSaved<Content>(`chat/${conversation}/draft`)
  // An upload ends some renders after it began.
  const latest = useRef(content)
  latest.current = content
  function change(fields: Partial<Content>) {
    latest.current = { ...latest.current, ...fields }
    save(latest.current)
  }

  const attaching = useMutation({
    async mutationFn(chosen: File[]) {
      const large = chosen.find(({ size }) => size > MAX_FILE_MIB * 1024 ** 2)
      if (large) throw new Error(`${large.name} is over ${MAX_FILE_MIB} MiB.`)
      if (latest.current.files.length + chosen.length > MAX_FILES)
        throw new Error(`A message takes up to ${MAX_FILES} files.`)
      for (const file of chosen) {
        const what = ['upload', conversation, file.name, file.size, file.lastModified]
        const uploaded = await sendOnce(what, (options) => api.files.upload(conversation, file, options))
        change({ files: [...latest.current.files, uploaded], mode: 'assistant' })
      }
    },
  })

  /** Puts back what the server refused, before whatever has been written since. */
  function restore(said: Said) {
    if (said.to === 'booking' && said.step) return
    const { text, files } = latest.current
    change({
      text: [said.text, text].filter(Boolean).join('\n'),
      files: [...(said.to === 'assistant' ? said.files : []), ...files],
    })
  }

  return { ...content, change, restore, attaching }
}
