import { resolve } from 'node:path'
import { formatIssue, type Issue } from '../base/issue.ts'
import { checkDefinition } from '../catalog/definition-set.ts'
import { type Kind, singular } from '../catalog/entry.ts'
import type { Known } from '../graph/compile.ts'
import { type DefinitionFile, readDefinitions } from './definitions.ts'
import { misuse, type results } from './terminal.ts'

/** What is wrong with one file. */
export type Finding = { file: string; kind?: Kind; name?: string; errors: Issue[]; warnings: Issue[] }

export const isSound = ({ errors }: Finding): boolean => errors.length === 0

export async function readGiven(paths: string[]): Promise<DefinitionFile[]> {
  const wanted = paths.length > 0 ? paths : ['workflows']
  const files = await readDefinitions(wanted)
  if (files.length === 0) throw misuse(`there are no YAML or JSON definitions in ${wanted.join(', ')}`)
  return files
}

export function examine(files: DefinitionFile[], known?: Known): Finding[] {
  return files.map(({ path, text, kind, name, errors }): Finding => {
    if (!kind) return { file: path, errors, warnings: [] }
    const result = checkDefinition(kind, text, known)
    const first = files.find((other) => other.kind === kind && other.name === name)?.path ?? path
    const message = `${first} also defines the ${singular(kind)} "${name}". Rename one`
    const twice = resolve(first) === resolve(path) ? [] : [{ path: 'name', message }]
    return {
      file: path,
      kind,
      name,
      errors: [...(result.ok ? [] : result.errors), ...twice],
      warnings: result.warnings,
    }
  })
}

export function printFindings(findings: Finding[], to: typeof results): void {
  for (const { file, errors, warnings } of findings) {
    const place = ({ line = 1, column = 1 }: Issue) => `${file}:${line}:${column}:`
    for (const issue of errors) to.line(`${place(issue)} ${formatIssue(issue)}`, 'red')
    for (const issue of warnings) to.line(`${place(issue)} warning: ${formatIssue(issue)}`, 'yellow')
  }
}
