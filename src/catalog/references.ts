import type { Report } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { checkProviders, checkReferences, type Known } from '../graph/check/calls.ts'
import { manifestFieldWarnings } from '../graph/inference/manifest.ts'
import { triggerFieldWarnings } from '../graph/inference/trigger.ts'
import { buildManifest, type Manifest, NEEDS_MCP } from '../graph/manifest.ts'
import { buildRole, type Role } from '../graph/role.ts'
import type { Source } from '../graph/source.ts'
import { buildTrigger, type Trigger } from '../graph/trigger.ts'

// Each function builds a definition and reports the names in it that are not in `known`. Without `known`, names are not
// checked.

export function checkRole(definition: Json, report: Report, known?: Known): Role | undefined {
  const role = buildRole(definition, report)
  if (role && known) {
    checkReferences(role, known, report)
    checkProviders([{ models: role.model, path: ['model'] }], known, report)
  }
  return role
}

export function checkTrigger(definition: Json, report: Report, known?: Known): Trigger | undefined {
  const trigger = buildTrigger(definition, report)
  if (trigger && known && !known.workflows.includes(trigger.workflow))
    report.unknown(['workflow'], 'workflow', trigger.workflow, known.workflows)
  return trigger
}

export function checkManifest(definition: Json, report: Report, known?: Pick<Known, 'hasMcp'>): Manifest | undefined {
  const manifest = buildManifest(definition, report)
  if (manifest?.implementation.type === 'mcp' && known?.hasMcp === false) report.error(['mcp'], NEEDS_MCP)
  return manifest
}

/** Adds warnings about the fields in a definition's expressions, if it has no errors. A role has no expressions. */
export function checkFields(built: Manifest | Role | Trigger, source: Source, report: Report, known?: Known): void {
  if (report.errors.length > 0) return
  if ('implementation' in built) report.warnings.push(...manifestFieldWarnings(built, source))
  if ('request' in built) report.warnings.push(...triggerFieldWarnings(built, source, known))
}
