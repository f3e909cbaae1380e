import { stringifyJson } from '../../base/json-text.ts'

/**
 * A list in `localStorage`. Chats are kept there because the server has no list of conversations, and does not store
 * the sentences of intents.
 */
function storedList<T>(name: string) {
  const key = `rondo.${name}`
  return {
    read(): T[] {
      try {
        const value: unknown = JSON.parse(localStorage.getItem(key) ?? '[]')
        return Array.isArray(value) ? value : []
      } catch {
        return []
      }
    },
    write(items: T[]) {
      try {
        if (items.length > 0) localStorage.setItem(key, stringifyJson(items))
        else localStorage.removeItem(key)
      } catch {
        // Storage is full or turned off. The chat still works until the next reload.
      }
    },
  }
}

const MAX_RECENT = 20

export const recentChats = storedList<{ id: string; title: string }>('chats')
export const savedExchanges = <T>(conversation: string) => storedList<T>(`chat.${conversation}`)

export function rememberChat(id: string, said: string) {
  const all = recentChats.read()
  const title = all.find((chat) => chat.id === id)?.title ?? said.slice(0, 60)
  const listed = [{ id, title }, ...all.filter((chat) => chat.id !== id)]
  for (const old of listed.slice(MAX_RECENT)) savedExchanges(old.id).write([])
  recentChats.write(listed.slice(0, MAX_RECENT))
}

export function forgetChat(id: string) {
  savedExchanges(id).write([])
  recentChats.write(recentChats.read().filter((chat) => chat.id !== id))
}
