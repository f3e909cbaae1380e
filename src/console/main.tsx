import './shell/no-eval.ts'
import './styles/theme.css'
import './styles/base.css'
import './styles/parts.css'
import { QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { Router } from 'wouter'
import { App } from './app.tsx'
import { ignoreSecondClicks } from './shell/double-click.ts'
import { useHashPath, useHashSearch } from './shell/hash.ts'
import { queries } from './shell/queries.ts'

ignoreSecondClicks()
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router hook={useHashPath} searchHook={useHashSearch} hrefs={(href) => `#${href}`}>
      <App />
    </Router>
  </QueryClientProvider>,
)
