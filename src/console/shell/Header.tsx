import { Link } from 'wouter'
import { apiKey } from '../api.ts'
import { ThemeToggle } from './ThemeToggle.tsx'

export const SECTIONS = new Map([
  ['runs', 'Runs'],
  ['workflows', 'Workflows'],
  ['inbox', 'Inbox'],
  ['chat', 'Chat'],
  ['usage', 'Usage'],
  ['api', 'API'],
])

function forgetKey() {
  apiKey.set(undefined)
  location.reload()
}

export function Header({ section, tenant }: { section: string; tenant?: string }) {
  return (
    <header className="masthead">
      <button type="button" className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to content
      </button>
      <span className="brand">
        <img src="/icon.svg" alt="" width={22} height={22} />
        <span>Rondo</span>
      </span>
      <nav aria-label="Main">
        {[...SECTIONS].map(([name, title]) => (
          <Link key={name} href={`/${name}`} aria-current={name === section ? 'page' : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      {tenant && (
        <span className="badge tenant clip" title={`Tenant: ${tenant}`}>
          <span>Tenant </span>
          {tenant}
        </span>
      )}
      {apiKey.get() && (
        <button type="button" className="ghost" onClick={forgetKey}>
          Forget key
        </button>
      )}
      <ThemeToggle />
    </header>
  )
}
