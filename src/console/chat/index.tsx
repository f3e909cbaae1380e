import { useMemo } from 'react'
import { Redirect, useRoute } from 'wouter'
import { newId } from '../once.ts'
import { Conversation } from './Conversation.tsx'
import { recentChats } from './saved.ts'
import './chat.css'

function Resume() {
  const id = useMemo(() => recentChats.read()[0]?.id ?? newId(), [])
  return <Redirect to={`/chat/${encodeURIComponent(id)}`} replace />
}

export default function Chat() {
  const [, params] = useRoute('/chat/:id')
  return params ? <Conversation key={params.id} id={params.id} /> : <Resume />
}
