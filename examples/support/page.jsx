import { createRoot } from 'react-dom/client'
import { Customer } from './customer.jsx'
import { signIn } from './session.js'
import { Staff } from './staff.jsx'

async function pageFor(who) {
  const session = await signIn(who)
  if (who === 'staff') return <Staff rondo={session.rondo} />
  const id = localStorage.getItem('chat') ?? crypto.randomUUID()
  localStorage.setItem('chat', id)
  return <Customer session={session} id={id} history={await session.rondo.chat.messages(id)} />
}

const root = createRoot(document.querySelector('main'))
pageFor(location.search === '?staff' ? 'staff' : 'customer').then(
  (page) => root.render(page),
  (error) => root.render(<p role="alert">Support is not reachable: {error.message}. Reload to try again.</p>),
)
