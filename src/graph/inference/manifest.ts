import type { Issue } from '../../base/issue.ts'
import type { Manifest } from '../manifest.ts'
import type { Source } from '../source.ts'
import { templatesIn, warningsFrom } from './checker.ts'
import { MEMORIES, RESPONSE, RUN } from './fixed.ts'

/** Warns of fields that a protocol's expressions read and its values do not have. */
export function manifestFieldWarnings(manifest: Manifest, source: Source): Issue[] {
  const { input, output, implementation, approval, rateLimit, memory } = manifest
  return warningsFrom(source, (checker) => {
    const names = {
      input: () => checker.shapeOfSchema(input),
      output: () => checker.shapeOfSchema(output),
      run: () => RUN,
      memory: () => MEMORIES,
      response: () => RESPONSE,
    }
    for (const part of [implementation, approval, rateLimit, memory.read, memory.write])
      if (part) checker.check(names, ...templatesIn(part))
  })
}
