import './shell/shell.css'
import { useQuery } from '@tanstack/react-query'
import { lazy, Suspense, useEffect, useLayoutEffect, useState } from 'react'
import { Link, Redirect, Route, Switch, useLocation } from 'wouter'
import { refusals } from './api.ts'
import { callerQuery } from './caller.ts'
import { Boundary } from './shell/Boundary.tsx'
import { ConnectionNotice } from './shell/ConnectionNotice.tsx'
import { Header, SECTIONS } from './shell/Header.tsx'
import { KeyPrompt } from './shell/KeyPrompt.tsx'
import { keepPlaces } from './shell/place.ts'
import { queries } from './shell/queries.ts'
import { Empty } from './ui/Empty.tsx'
import { ErrorBox } from './ui/ErrorBox.tsx'
import { Loading } from './ui/Loading.tsx'

const Runs = lazy(() => import('./runs/index.tsx'))
const Run = lazy(() => import('./run/index.tsx'))
const Workflows = lazy(() => import('./workflows/index.tsx'))
const Inbox = lazy(() => import('./inbox/index.tsx'))
const Chat = lazy(() => import('./chat/index.tsx'))
const Usage = lazy(() => import('./usage/index.tsx'))
const Reference = lazy(() => import('./reference/index.tsx'))

function NotFound() {
  return (
    <Empty title="No such page">
      <Link href="/runs">Go to the runs</Link>
    </Empty>
  )
}

function Screens() {
  return (
    <Switch>
      <Route path="/">
        <Redirect to="/runs" replace />
      </Route>
      <Route path="/runs">
        <Runs />
      </Route>
      <Route path="/runs/:id">
        <Run />
      </Route>
      <Route path="/workflows/:name?">
        <Workflows />
      </Route>
      <Route path="/inbox">
        <Inbox />
      </Route>
      <Route path="/chat/:id?">
        <Chat />
      </Route>
      <Route path="/usage">
        <Usage />
      </Route>
      <Route path="/api">
        <Reference />
      </Route>
      <Route>
        <NotFound />
      </Route>
    </Switch>
  )
}

export function App() {
  const section = useLocation()[0].split('/')[1] ?? ''
  const [refusal, setRefusal] = useState<string>()
  const needsKey = SECTIONS.has(section) && section !== 'api'
  const caller = useQuery({ ...callerQuery, enabled: needsKey && refusal === undefined })
  // Ahead of the router's listeners, so that a place is noted while its screen is still there.
  useLayoutEffect(keepPlaces, [])
  useEffect(() => {
    const ask = (event: Event) => setRefusal((event as CustomEvent<string>).detail)
    refusals.addEventListener('unauthorized', ask)
    return () => refusals.removeEventListener('unauthorized', ask)
  }, [])
  useEffect(() => {
    document.title = SECTIONS.has(section) ? `${SECTIONS.get(section)} · Rondo` : 'Rondo'
  }, [section])

  function resume() {
    // The new key may belong to another tenant, so cached data is dropped.
    queries.clear()
    setRefusal(undefined)
  }

  function content() {
    if (needsKey && refusal !== undefined) return <KeyPrompt reason={refusal} onAccepted={resume} />
    if (needsKey && !caller.data)
      return caller.error ? <ErrorBox error={caller.error} onRetry={caller.refetch} /> : <Loading />
    return (
      <Boundary key={section}>
        <Suspense fallback={<Loading />}>
          <Screens />
        </Suspense>
      </Boundary>
    )
  }

  return (
    <>
      <Header section={section} tenant={refusal === undefined ? caller.data?.tenant : undefined} />
      <ConnectionNotice />
      <main tabIndex={-1}>{content()}</main>
    </>
  )
}
