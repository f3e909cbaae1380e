import { messageOf } from '../../src/base/failure.ts'
import { type Issue, quote } from '../../src/base/issue.ts'
import { checkDefinition, nameOf, type Sources } from '../../src/catalog/definition-set.ts'
import { KINDS, type Kind, singular } from '../../src/catalog/entry.ts'
import { isPrechecked } from '../../src/catalog/prechecked.ts'
import type { Finding } from '../../src/cli/findings.ts'
import { withExtensionHint } from '../../src/cli/worker-sources.ts'
import { sourcesOf } from '../../src/extension.ts'
import type { Known } from '../../src/graph/compile.ts'
import { readWorkerOptions } from './code.ts'

/** The definitions that a Worker's code gives to `createRondo`, or else the `fault` that kept them from being read. */
export type WorkerDefinitions = { main: string; layers: Sources[]; readsSettings?: boolean; fault?: string }

export async function readWorkerDefinitions(main: string): Promise<WorkerDefinitions> {
  try {
    const { options, readsSettings } = await readWorkerOptions(main)
    return { main, readsSettings, layers: [...(options.extensions ?? []), options].map(sourcesOf) }
  } catch (thrown) {
    return { main, layers: [], fault: `the definitions in the Worker's code are not checked: ${messageOf(thrown)}` }
  }
}

const unsure = (issue: Issue): Issue => ({
  ...issue,
  message: `${issue.message} (checked without the Worker's settings)`,
})

/**
 * What would keep the Worker from starting is an error. What is wrong only among the definitions at hand is a warning,
 * since a name that is missing here may be published later. So is all that is wrong if the code `readsSettings`, which are missing here.
 */
function issuesOf(
  kind: Kind,
  source: string | object,
  known: Known,
  readsSettings?: boolean,
): Pick<Finding, 'errors' | 'warnings'> {
  const alone = checkDefinition(kind, source)
  if (!alone.ok)
    return readsSettings ? { errors: [], warnings: alone.errors.map(unsure) } : { errors: alone.errors, warnings: [] }
  const result = checkDefinition(kind, source, known)
  return { errors: [], warnings: [...(result.ok ? [] : result.errors.map(withExtensionHint)), ...result.warnings] }
}

/** A finding for each definition in the Worker's code that has an error or a warning. */
export function examineWorker({ main, layers, readsSettings }: WorkerDefinitions, known: Known): Finding[] {
  return KINDS.flatMap((kind) =>
    layers
      .flatMap((layer) => layer[kind])
      .filter((source) => !isPrechecked(kind, source))
      .flatMap((source) => {
        const { errors, warnings } = issuesOf(kind, source, known, readsSettings)
        const name = nameOf(source)
        const subject = name === undefined ? `a ${singular(kind)}` : `the ${singular(kind)} ${quote(name)}`
        // An issue's line is one of the definition's own text, and not of the file.
        const placed = ({ path, message }: Issue) => ({ path: path ? `${subject}, ${path}` : subject, message })
        if (errors.length + warnings.length === 0) return []
        return [{ file: main, kind, name, errors: errors.map(placed), warnings: warnings.map(placed) }]
      }),
  )
}
