import { useInfiniteQuery, useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useLocation } from 'wouter'
import { api } from '../api.ts'
import { newId } from '../once.ts'
import { saved } from '../saved.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { chatKey } from './history.ts'
import { forgetOldChat, oldChats } from './old-chats.ts'

interface Props {
  id: string
  title: string | undefined
  isEmpty: boolean
  /** Whether it has a history that the first release kept in this browser. */
  hasOld: boolean
}

const WARNING = 'Erase this conversation and cancel its runs? Orders that were placed are not cancelled.'
const REFRESH_MS = 10_000
const TITLE_LENGTH = 60
/** No conversation has this id. */
const OLDER = ''

export function ChatBar({ id, title, isEmpty, hasOld }: Props) {
  const [, navigate] = useLocation()
  const queries = useQueryClient()
  const open = (chat: string) => navigate(`/chat/${encodeURIComponent(chat)}`)
  const listed = useInfiniteQuery({
    queryKey: ['chats', 'listed'],
    queryFn: ({ pageParam: cursor }) => api.conversations.list({ without_user: true, cursor }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: REFRESH_MS,
  })
  const { data: old = [] } = useQuery({ queryKey: ['chats', 'old'], queryFn: oldChats, staleTime: Infinity })
  const all = [...(listed.data?.pages.flatMap(({ items }) => items) ?? []), ...old]
  const titles = new Map(all.map((chat) => [chat.id, chat.title || chat.id]))
  const erasing = useMutation({
    mutationFn: () => api.conversations.delete(id),
    onSuccess() {
      if (hasOld) forgetOldChat(id)
      for (const part of ['draft', 'outbox']) saved(`chat/${id}/${part}`).write(undefined)
      queries.removeQueries({ queryKey: chatKey(id) })
      void queries.invalidateQueries({ queryKey: ['chats'] })
      open(newId())
    },
  })
  return (
    <header className="chat-bar">
      <h1>Chat</h1>
      <select
        aria-label="Chats"
        value={id}
        onChange={({ target }) => (target.value === OLDER ? listed.fetchNextPage() : open(target.value))}
      >
        {!titles.has(id) && <option value={id}>{title?.slice(0, TITLE_LENGTH) || 'This chat'}</option>}
        {[...titles].map(([chat, text]) => (
          <option key={chat} value={chat}>
            {text.slice(0, TITLE_LENGTH)}
          </option>
        ))}
        {listed.hasNextPage && <option value={OLDER}>List older chats…</option>}
      </select>
      {!isEmpty && (
        <>
          <button type="button" onClick={() => open(newId())}>
            New chat
          </button>
          <button type="button" onClick={() => confirm(WARNING) && erasing.mutate()}>
            Erase
          </button>
        </>
      )}
      <ErrorBox error={erasing.error} />
    </header>
  )
}
