import { formatIssue } from '../base/issue.ts'
import { stringifyJson } from '../base/json-text.ts'
import { readSource } from '../graph/source.ts'
import type { Sources } from './definition-set.ts'
import { type Content, KINDS, type Kind, type Listing, type Names, versionOf } from './entry.ts'

/** The definitions that ship in the Worker. Every tenant has them, unless it publishes its own under the same name. */
export class Bundled {
  readonly #extensions: Sources[]
  readonly #own: Sources
  readonly #contents = new Map<string, Content>()
  #names: Names | undefined

  /** A later definition replaces an earlier one of the same name, and the Worker's `own` come last. */
  constructor(extensions: Sources[], own: Sources) {
    this.#extensions = extensions
    this.#own = own
  }

  // Parsed on first use, to keep start-up short.
  get names(): Names {
    this.#names ??= Object.fromEntries(KINDS.map((kind) => [kind, this.#listings(kind)])) as Names
    return this.#names
  }

  content(kind: Kind, name: string, version: string): Content | undefined {
    return this.names && this.#contents.get(`${kind}/${name}/${version}`)
  }

  #listings(kind: Kind): Names[Kind] {
    const read = (sources: Sources) => sources[kind].map((source) => this.#read(kind, source))
    // Sorted, so that the order of the extensions does not show in lists or break ties between intents.
    const extended = this.#extensions.flatMap(read).sort(([a], [b]) => Number(a > b) - Number(a < b))
    return Object.fromEntries([...extended, ...read(this.#own)])
  }

  #read(kind: Kind, source: string | object): [string, Listing] {
    const read = readSource(source)
    if (!read.ok)
      throw new Error(`one of the Worker's own ${kind} cannot be read: ${read.errors.map(formatIssue).join('; ')}`)
    const definition = read.value.value
    const { name, description, intents } = definition as Omit<Listing, 'version'>
    const version = versionOf(definition)
    this.#contents.set(`${kind}/${name}/${version}`, {
      definition,
      source: typeof source === 'string' ? source : stringifyJson(source, null, 2),
    })
    return [name, { name, version, description, intents, bundled: true }]
  }
}
