import { useQuery } from '@tanstack/react-query'
import { useEffect, useMemo, useState } from 'react'
import type { Issue, Result } from '../../base/issue.ts'
import { isObject } from '../../base/json.ts'
import { RondoError } from '../../client/index.ts'
import { compileSource } from '../../graph/compile.ts'
import type { Workflow } from '../../graph/plan.ts'
import { readSource } from '../../graph/source.ts'
import { api } from '../api.ts'

export type Finding = Issue & { severity: 'error' | 'warning' }

const PAUSE_MS = 250

/** A source may leave its name to the address that it is published at. */
export function compileAs(name: string | undefined, source: string): Result<Workflow> {
  const read = readSource(source)
  if (!read.ok) return read
  const { value, locate } = read.value
  return compileSource({ value: name && isObject(value) ? { name, ...value } : value, locate })
}

type Verdict = { errors?: Issue[]; warnings?: Issue[] }

async function askServer(source: string, signal: AbortSignal): Promise<Verdict> {
  try {
    return await api.catalog.validate(source, { signal })
  } catch (thrown) {
    if (!(thrown instanceof RondoError) || !thrown.problem.errors) throw thrown
    // The name has been checked here, where the address is known.
    return { errors: thrown.problem.errors.filter(({ path }) => path !== 'name') }
  }
}

/** Compiles at each pause in typing. Only the server knows the catalog, so it is asked about whatever passes here. */
export function useChecking(name: string | undefined, typed: string) {
  const [source, setSource] = useState(typed)
  useEffect(() => {
    const timer = setTimeout(() => setSource(typed), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])

  const compiled = useMemo(() => compileAs(name, source), [name, source])
  const [drawn, setDrawn] = useState<Workflow>()
  if (compiled.ok && compiled.value !== drawn) setDrawn(compiled.value)

  const server = useQuery({
    queryKey: ['validate', source],
    queryFn: ({ signal }) => askServer(source, signal),
    enabled: compiled.ok,
    gcTime: 0,
  })
  const findings = useMemo(() => {
    const { errors = [], warnings = [] }: Verdict = { ...compiled, ...server.data }
    const as = (severity: Finding['severity']) => (issue: Issue) => ({ ...issue, severity })
    return [...errors.map(as('error')), ...warnings.map(as('warning'))]
  }, [compiled, server.data])

  return { findings, drawn, isDrawnStale: !compiled.ok, isChecking: source !== typed || server.isLoading }
}
