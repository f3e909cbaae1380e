import { useEffect, useMemo } from 'react'
import { Redirect, useRoute } from 'wouter'
import { newId } from '../once.ts'
import { saved } from '../saved.ts'
import { Conversation } from './Conversation.tsx'
import './chat.css'
import './booking.css'
import './markdown.css'

const lastOpened = () => saved<string>('chat/last')

function Resume() {
  const id = useMemo(() => lastOpened().read() ?? newId(), [])
  return <Redirect to={`/chat/${encodeURIComponent(id)}`} replace />
}

export default function Chat() {
  const id = useRoute('/chat/:id')[1]?.id
  useEffect(() => {
    if (id) lastOpened().write(id)
  }, [id])
  return id ? <Conversation key={id} id={id} /> : <Resume />
}
