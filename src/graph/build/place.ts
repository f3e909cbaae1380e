import type * as z from 'zod'
import { type Path, quote, type Report } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import { formatBytes, LIMITS } from '../../base/limits.ts'
import { sizeOf } from '../../base/size.ts'
import type { WorkflowDefinition } from '../definition.ts'
import type { Channel, Graph, Reference, Step } from '../plan.ts'
import type { ModelReference } from '../reference.ts'
import { compileSchema, type JsonSchema, type Schema } from '../schema.ts'
import { checkSchema } from '../schema-check.ts'
import { salvage } from '../shape.ts'
import { compileBare, compileTemplate, plainSite, type Read, type Site, type Template } from '../template.ts'

/** A graph that encloses a place in the definition, and which of its nodes the place is in. */
export interface EnclosingGraph {
  graph: Graph
  names: ReadonlySet<string>
  /** Undefined on edges from `start`; `end` in the graph's `output`. */
  node?: string
  /** Whether the node has produced its output at this place, as it has in its `set` and its edges. */
  finished?: boolean
}

/** What is gathered while one workflow is built. */
export interface Build {
  report: Report
  defaults: NonNullable<WorkflowDefinition['defaults']>
  channels: Map<string, Channel>
  steps: Map<string, Step>
  references: Reference[]
  models: ModelReference[]
  graphs: { graph: Graph; path: Path }[]
  /** Reads of other nodes' results, checked once every graph is known. */
  resultReads: { path: Path; root: string; node: string; isOptional?: true; enclosingGraphs: EnclosingGraph[] }[]
  /** Set when part of a graph could not be read. Checks of the graph's flow are then skipped, as they would mislead. */
  isIncomplete: boolean
  /** Pairs of nodes that edges connect, in all graphs. */
  links: number
  repeatedBytes: number
}

const EVERYWHERE: readonly string[] = ['input', 'outputs', 'state', 'governance', 'memory', 'error', 'run']
const BY_NODE = ['outputs', 'governance', 'memory']

/** A position in a definition: its path, the graphs around it, and the names that expressions there may use. */
export class Place {
  readonly build: Build
  readonly path: Path
  /** Innermost first. */
  readonly enclosingGraphs: EnclosingGraph[]
  readonly depth: number
  readonly #roots: readonly string[]
  readonly #watchers: Read[][]

  constructor(
    build: Build,
    path: Path = [],
    enclosingGraphs: EnclosingGraph[] = [],
    depth = 0,
    roots = EVERYWHERE,
    watchers: Read[][] = [],
  ) {
    this.build = build
    this.path = path
    this.enclosingGraphs = enclosingGraphs
    this.depth = depth
    this.#roots = roots
    this.#watchers = watchers
  }

  #with({
    path = this.path,
    enclosingGraphs = this.enclosingGraphs,
    depth = this.depth,
    roots = this.#roots,
    watchers = this.#watchers,
  }) {
    return new Place(this.build, path, enclosingGraphs, depth, roots, watchers)
  }

  at(...keys: Path): Place {
    return this.#with({ path: [...this.path, ...keys] })
  }

  /** The same scope with another path, for a setting that is written elsewhere, such as in `defaults`. */
  writtenAt(...path: Path): Place {
    return this.#with({ path })
  }

  nested(...keys: Path): Place {
    return this.#with({ path: [...this.path, ...keys], depth: this.depth + 1 })
  }

  seeing(...roots: string[]): Place {
    return this.#with({ roots: [...new Set([...this.#roots, ...roots])] })
  }

  inside(enclosing: EnclosingGraph): Place {
    return this.#with({ enclosingGraphs: [enclosing, ...this.enclosingGraphs] })
  }

  /** This place with `output` in scope. With `inGraph`, the node's result can also be read under `outputs`. */
  afterOutput(inGraph: boolean): Place {
    const [enclosing, ...outer] = this.enclosingGraphs
    const enclosingGraphs = enclosing && inGraph ? [{ ...enclosing, finished: true }, ...outer] : this.enclosingGraphs
    return this.#with({ enclosingGraphs }).seeing('output')
  }

  /** This place, with everything that its expressions and those of nested places read recorded in `reads`. */
  watched(reads: Read[]): Place {
    return this.#with({ watchers: [...this.#watchers, reads] })
  }

  error(message: string): void {
    this.build.report.error(this.path, message)
  }

  unknown(kind: string, name: string, known: Iterable<string>): void {
    this.build.report.unknown(this.path, kind, name, known)
  }

  parse<T>(schema: z.ZodType<T>, value: unknown): { data?: T; whole: boolean } {
    return salvage(schema, value, this.build.report, this.path)
  }

  /**
   * Counts `times` copies of `value` against the definition's size limit, and returns whether they fit. `defaults` and
   * an edge with several sources are built once for each node that they apply to.
   */
  reserveCopies(value: Json, times: number): boolean {
    const { build } = this
    if (build.repeatedBytes > LIMITS.bodyBytes) return false
    build.repeatedBytes += sizeOf(value) * times
    if (build.repeatedBytes <= LIMITS.bodyBytes) return true
    this.error(
      `written out for each node that it applies to, this passes the limit of ${formatBytes(LIMITS.bodyBytes)}. Shorten it`,
    )
    build.isIncomplete = true
    return false
  }

  refer(kind: Reference['kind'], name: string, more?: Pick<Reference, 'isChild'>): string {
    this.build.references.push({ kind, name, path: this.path, ...more })
    return name
  }

  /** Notes a failover list, so that its providers can be checked. One that is an expression is passed over then. */
  nameModels(models: string | undefined): void {
    if (models) this.build.models.push({ models, path: this.path })
  }

  template(value: Json): Template {
    return compileTemplate(value, this.path, this.#site())
  }

  optional(value: Json | undefined): Template | undefined {
    return value === undefined ? undefined : this.template(value)
  }

  expression(source: string | number | boolean): Template {
    return compileBare(source, this.path, this.#site())
  }

  schema(source: JsonSchema | undefined): Schema | undefined {
    checkSchema(source, this.path, this.build.report)
    return source === undefined ? undefined : compileSchema(source)
  }

  /** Reports each of `keys` that is set, for keys that do not apply to this form of a node or an edge. */
  forbid<T extends object>(definition: T, keys: (keyof T & string)[], reason: string): void {
    for (const key of keys) if (definition[key] !== undefined) this.at(key).error(`${quote(key)} ${reason}. Remove it`)
  }

  #site(): Site {
    const { report, channels, resultReads } = this.build
    return plainSite(this.#roots, report.error.bind(report), (path, reads) => {
      for (const watcher of this.#watchers) watcher.push(...reads)
      for (const { root, keys, isOptional } of reads) {
        const [key] = keys
        if (key === undefined) continue
        if (root === 'state' && !channels.has(key)) report.unknown(path, 'channel', key, channels.keys())
        if (root === 'run' && !RUN_KEYS.includes(key)) report.unknown(path, 'field of `run`', key, RUN_KEYS)
        if (root === 'error' && !ERROR_KEYS.includes(key)) report.unknown(path, 'field of `error`', key, ERROR_KEYS)
        if (BY_NODE.includes(root))
          resultReads.push({ path, root, node: key, isOptional, enclosingGraphs: this.enclosingGraphs })
      }
    })
  }
}

export const ERROR_KEYS = ['code', 'message', 'node', 'attempt', 'retryable', 'details']
export const RUN_KEYS = ['id', 'conversation_id', 'transaction_id', 'user_id', 'workflow', 'started_at']
