import { Failure } from '../base/failure.ts'
import { formatIssue, type Issue, quote, Report, type Result } from '../base/issue.ts'
import { isObject, type Json, own } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import { checkProviders } from '../graph/check/calls.ts'
import { compileSource, loadManifest, loadRole } from '../graph/compile.ts'
import { readSource, type Source } from '../graph/source.ts'
import { proofTypeOf } from '../graph/webhook-schemes.ts'
import { isStandardSecret } from '../platform/settings.ts'
import type { Catalog } from './catalog.ts'
import { checkChannelChanges } from './channel-changes.ts'
import { digestOf, type Kind, type Listing, type Names, singular, takenIntents, versionOf } from './entry.ts'
import { checkFields, checkManifest, checkRole, checkTrigger } from './references.ts'
import { ifReadable, workflowOf } from './resolve.ts'

/** What a definition is checked against: the tenant's catalog and secrets, and the Worker's code protocols and providers. */
export interface PublishContext {
  catalog: Catalog
  handlers: string[]
  hasMcp: boolean
  providers: string[]
  secrets: Record<string, string>
}

type Described = Omit<Listing, 'version'>
type Checker = (source: Source, names: Names, context: PublishContext) => Result<Described> | Promise<Result<Described>>

// A listing is one row, and is read whenever the tenant's names are.
const LISTED_DESCRIPTION_LENGTH = 1_000
const LISTED_INTENTS_BYTES = 256 * 1024

const missingSecret = (name: string) => `this tenant has no secret ${name} yet. Add it to SECRETS before this is used`

const knownIn = (names: Names) => ({
  workflows: Object.keys(names.workflows),
  protocols: Object.keys(names.protocols),
  roles: Object.keys(names.roles),
})

/**
 * Loads the definitions of one kind whose names occur in `text`. This may find too many, but works before compiling.
 */
async function mentioned<T>(
  catalog: Catalog,
  kind: Kind,
  names: Names,
  text: string,
  load: (definition: Json) => T,
): Promise<Map<string, T>> {
  const found = new Map<string, T>()
  for (const { name, version } of Object.values(names[kind]).filter(({ name }) => text.includes(`"${name}"`))) {
    const loaded = ifReadable(load, await catalog.definition(kind, name, version))
    if (loaded) found.set(name, loaded)
  }
  return found
}

const checkers: Record<Kind, Checker> = {
  async workflows(source, names, { catalog, providers }) {
    const self = isObject(source.value) ? String(source.value.name) : ''
    const text = stringifyJson(source.value)
    const roleDefinitions = await mentioned(catalog, 'roles', names, text, loadRole)
    const tools = stringifyJson([...roleDefinitions.values()].map((role) => role.tools))
    const { [self]: _, ...others } = names.workflows
    const subgraphs = await mentioned(catalog, 'workflows', { ...names, workflows: others }, text, workflowOf)
    // What a subgraph gives often comes from its own protocols.
    const called = stringifyJson([...subgraphs.values()].map(({ references }) => references.map(({ name }) => name)))
    const manifests = await mentioned(catalog, 'protocols', names, text + tools + called, loadManifest)
    const known = knownIn(names)
    const result = compileSource(source, {
      ...known,
      providers,
      workflows: [...known.workflows, self],
      manifests,
      roleDefinitions,
      subgraphs,
    })
    if (!result.ok) return result
    const { name, description, intents } = result.value
    const value = { name, description, intents }
    const errors = takenIntents(value, names.workflows)
    const report = new Report(source.locate)
    const published = own(names.workflows, name)
    if (published)
      checkChannelChanges(await catalog.definition('workflows', name, published.version), source.value, report)
    const warnings = [...result.warnings, ...report.warnings]
    return errors.length > 0 ? { ok: false, errors, warnings } : { ...result, value, warnings }
  },

  protocols({ value, locate }, _, { handlers, hasMcp, providers, secrets }) {
    const report = new Report(locate)
    const manifest = checkManifest(value, report, { hasMcp })
    const implementation = manifest?.implementation
    if (implementation?.type === 'code' && !handlers.includes(implementation.handler)) {
      report.unknown(['code'], 'code protocol in this Worker called', implementation.handler, handlers)
    }
    if (implementation?.type === 'model')
      checkProviders([{ models: implementation.model, path: ['model', 'model'] }], { providers }, report)
    for (const name of manifest?.secrets ?? [])
      if (!Object.hasOwn(secrets, name)) report.warn([implementation?.type ?? ''], missingSecret(name))
    if (manifest) checkFields(manifest, { value, locate }, report)
    return report.result(manifest && { name: manifest.name, description: manifest.description })
  },

  roles({ value, locate }, names, { providers }) {
    const report = new Report(locate)
    const role = checkRole(value, report, { ...knownIn(names), providers })
    return report.result(role && { name: role.name, description: role.description })
  },

  async triggers({ value, locate }, names, { catalog, secrets }) {
    const report = new Report(locate)
    const trigger = checkTrigger(value, report, knownIn(names))
    if (trigger?.webhook) {
      const name = trigger.webhook.secret
      const secret = own(secrets, name)
      if (secret === undefined) report.warn(['webhook', 'secret'], missingSecret(name))
      else if (proofTypeOf(trigger.webhook) === 'standard' && !isStandardSecret(secret)) {
        report.error(['webhook', 'secret'], `${name} is no Standard Webhooks secret, which is whsec_ and then base64`)
      }
    }
    if (trigger) {
      const subgraphs = await mentioned(catalog, 'workflows', names, stringifyJson(trigger.workflow), workflowOf)
      checkFields(trigger, { value, locate }, report, { ...knownIn(names), subgraphs })
    }
    return report.result(
      trigger && { name: trigger.name, description: trigger.description, schedule: trigger.schedule, on: trigger.on },
    )
  },
}

function refusal(kind: Kind, errors: Issue[], warnings: Issue[]): Failure {
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : ''
  const message = `the ${singular(kind)} was refused. ${errors.slice(0, 1).map(formatIssue)}${more}`
  return new Failure('invalid_definition', message, { details: { errors, warnings } })
}

export type Checked = { listing: Listing; definition: Json; warnings: Issue[] }

/** Compiles a definition against the tenant's catalog. `name` is the one in the URL, which the text may leave out. */
export async function check(kind: Kind, text: string, context: PublishContext, name?: string): Promise<Checked> {
  const read = readSource(text)
  if (!read.ok) throw refusal(kind, read.errors, [])
  const { value: written, locate } = read.value
  const definition = isObject(written) && name !== undefined ? { name, ...written } : written
  const result = await checkers[kind]({ value: definition, locate }, await context.catalog.names(true), context)

  const report = new Report(locate)
  if (isObject(definition) && name !== undefined && definition.name !== name) {
    report.error(['name'], `is ${stringifyJson(definition.name)}, but the URL says ${quote(name)}. Make them the same`)
  }
  if (!result.ok || report.errors.length > 0)
    throw refusal(kind, [...report.errors, ...(result.ok ? [] : result.errors)], result.warnings)
  const description = result.value.description?.slice(0, LISTED_DESCRIPTION_LENGTH).toWellFormed()
  const listing = { ...result.value, description, version: versionOf(definition), digest: digestOf(definition) }
  checkSize(listing.intents ?? [], 'the list of intents', LISTED_INTENTS_BYTES)
  return { listing, definition, warnings: result.warnings }
}
