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

/** Compiles a workflow's source. `name` is used if the source has no name of its own. */
export function compileAs(name: string | undefined, source: string): Result<Workflow> {
  const read = readSource(source)
  if (!read.ok) return read
  const { value, locate } = read.value
  return compileSource({ value: name && isObject(value) ? { name, ...value } : value, locate })
}

type Validation = { errors?: Issue[]; warnings?: Issue[] }

async function askServer(name: string | undefined, source: string, signal: AbortSignal): Promise<Validation> {
  try {
    return await api.catalog.validate(source, { name, signal })
  } catch (thrown) {
    if (!(thrown instanceof RondoError) || !thrown.problem.errors) throw thrown
    return { errors: thrown.problem.errors }
  }
}

/** Compiles the source whenever typing pauses. If it compiles, the server checks its references to the catalog. */
export function useValidation(name: string | undefined, typed: string) {
  const [source, setSource] = useState(typed)
  useEffect(() => {
    const timer = setTimeout(() => setSource(typed), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])

  const compiled = useMemo(() => compileAs(name, source), [name, source])
  const [drawn, setDrawn] = useState<Workflow>()
  if (compiled.ok && compiled.value !== drawn) setDrawn(compiled.value)

  const server = useQuery({
    queryKey: ['validate', name, source],
    queryFn: ({ signal }) => askServer(compiled.ok ? compiled.value.name : name, source, signal),
    enabled: compiled.ok,
    gcTime: 0,
  })
  const findings = useMemo(() => {
    const { errors = [], warnings = [] }: Validation = { ...compiled, ...server.data }
    const as = (severity: Finding['severity']) => (issue: Issue) => ({ ...issue, severity })
    return [...errors.map(as('error')), ...warnings.map(as('warning'))]
  }, [compiled, server.data])

  return { findings, drawn, isDrawnStale: !compiled.ok, isChecking: source !== typed || server.isLoading }
}
