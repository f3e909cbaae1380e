import { useMutation } from '@tanstack/react-query'
import { useLocation } from 'wouter'
import { api } from '../api.ts'
import { newId } from '../once.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { forgetChat, recentChats } from './saved.ts'

const WARNING = 'Erase this conversation and cancel its runs? Orders that were placed are not cancelled.'

export function ChatBar({ id, isEmpty }: { id: string; isEmpty: boolean }) {
  const [, navigate] = useLocation()
  const open = (chat: string) => navigate(`/chat/${encodeURIComponent(chat)}`)
  const chats = recentChats.read()
  const erasing = useMutation({
    mutationFn: () => api.conversations.delete(id),
    onSuccess() {
      forgetChat(id)
      open(newId())
    },
  })
  return (
    <header className="chat-bar">
      <h1>Chat</h1>
      {chats.length > 0 && (
        <select aria-label="Recent chats" value={id} onChange={({ target }) => open(target.value)}>
          {!chats.some((chat) => chat.id === id) && <option value={id}>This chat</option>}
          {chats.map((chat) => (
            <option key={chat.id} value={chat.id}>
              {chat.title}
            </option>
          ))}
        </select>
      )}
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
      {erasing.error && <ErrorBox error={erasing.error} />}
    </header>
  )
}
