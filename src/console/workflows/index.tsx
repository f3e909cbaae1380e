import { lazy } from 'react'
import { useRoute } from 'wouter'
import { WorkflowList } from './WorkflowList.tsx'
import './workflows.css'

// Loaded lazily, since the list of workflows needs neither the editor nor the compiler.
const WorkflowPage = lazy(() => import('./WorkflowPage.tsx'))

export default function Workflows() {
  const [, params] = useRoute('/workflows/:name')
  return params ? <WorkflowPage key={params.name} name={params.name} /> : <WorkflowList />
}
