import type * as z from 'zod'
import { type Path, quote, type Report } from '../../base/issue.ts'
import type { Json } from '../../base/json.ts'
import { formatBytes, LIMITS } from '../../base/limits.ts'
import { sizeOf } from '../../base/size.ts'
import type { WorkflowDefinition } from '../definition.ts'
import type { Channel, Graph, Reference, Step } from '../plan.ts'
import { compileSchema, type JsonSchema, type Schema } from '../schema.ts'
import { checkSchema } from '../schema-check.ts'
import { salvage } from '../shape.ts'
import { compileBare, compileTemplate, plainSite, type Read, type Site, type Template } from '../template.ts'

/** A graph being built, and the node of it that holds the current place. */
export interface Holder {
  graph: Graph
  names: ReadonlySet<string>
  /** Undefined on edges from `start`; `end` in the graph's `output`. */
  node?: string
  /** Whether the node's own output exists by now. */
  finished?: boolean
}

/** What is gathered while one workflow is built. */
export interface Build {
  report: Report
  defaults: NonNullable<WorkflowDefinition['defaults']>
  channels: Map<string, Channel>
  steps: Map<string, Step>
  references: Reference[]
  graphs: { graph: Graph; path: Path }[]
  /** Reads of other nodes' results, checked once every graph is known. */
  lookBacks: { path: Path; root: string; node: string; holders: Holder[] }[]
  /** Set when part of a graph could not be read, so that complaints about its flow would mislead. */
  damaged: boolean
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
  readonly holders: Holder[]
  readonly depth: number
  readonly #roots: readonly string[]
  readonly #watchers: Read[][]

  constructor(
    build: Build,
    path: Path = [],
    holders: Holder[] = [],
    depth = 0,
    roots = EVERYWHERE,
    watchers: Read[][] = [],
  ) {
    this.build = build
    this.path = path
    this.holders = holders
    this.depth = depth
    this.#roots = roots
    this.#watchers = watchers
  }

  #with({
    path = this.path,
    holders = this.holders,
    depth = this.depth,
    roots = this.#roots,
    watchers = this.#watchers,
  }) {
    return new Place(this.build, path, holders, depth, roots, watchers)
  }

  at(...keys: Path): Place {
    return this.#with({ path: [...this.path, ...keys] })
  }

  /** The same scope, for text that is written elsewhere. */
  writtenAt(...path: Path): Place {
    return this.#with({ path })
  }

  nested(...keys: Path): Place {
    return this.#with({ path: [...this.path, ...keys], depth: this.depth + 1 })
  }

  seeing(...roots: string[]): Place {
    return this.#with({ roots: [...new Set([...this.#roots, ...roots])] })
  }

  inside(holder: Holder): Place {
    return this.#with({ holders: [holder, ...this.holders] })
  }

  /** Where the node's own output is known. Only a node of a graph is also found under `outputs`. */
  afterOutput(inGraph: boolean): Place {
    const [holder, ...outer] = this.holders
    const holders = holder && inGraph ? [{ ...holder, finished: true }, ...outer] : this.holders
    return this.#with({ holders }).seeing('output')
  }

  /** Adds to `reads` all that expressions from here inward read. */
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

  /** Whether there is room to build `value` so many more times. `defaults` and `from` lists multiply what is written. */
  affords(value: Json, times: number): boolean {
    const { build } = this
    if (build.repeatedBytes > LIMITS.bodyBytes) return false
    build.repeatedBytes += sizeOf(value) * times
    if (build.repeatedBytes <= LIMITS.bodyBytes) return true
    this.error(
      `written out for each node that it applies to, this passes the limit of ${formatBytes(LIMITS.bodyBytes)}. Shorten it`,
    )
    build.damaged = true
    return false
  }

  refer(kind: Reference['kind'], name: string): string {
    this.build.references.push({ kind, name, path: this.path })
    return name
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

  /** Refuses keys that belong to another form of the same thing. */
  forbid<T extends object>(definition: T, keys: (keyof T & string)[], reason: string): void {
    for (const key of keys) if (definition[key] !== undefined) this.at(key).error(`${quote(key)} ${reason}. Remove it`)
  }

  #site(): Site {
    const { report, channels, lookBacks } = this.build
    return plainSite(this.#roots, report.error.bind(report), (path, reads) => {
      for (const watcher of this.#watchers) watcher.push(...reads)
      for (const { root, key } of reads) {
        if (key === undefined) continue
        if (root === 'state' && !channels.has(key)) report.unknown(path, 'channel', key, channels.keys())
        if (root === 'run' && !RUN_KEYS.includes(key)) report.unknown(path, 'field of `run`', key, RUN_KEYS)
        if (root === 'error' && !ERROR_KEYS.includes(key)) report.unknown(path, 'field of `error`', key, ERROR_KEYS)
        if (BY_NODE.includes(root)) lookBacks.push({ path, root, node: key, holders: this.holders })
      }
    })
  }
}

const ERROR_KEYS = ['code', 'message', 'node', 'attempt', 'retryable', 'details']
const RUN_KEYS = ['id', 'conversation_id', 'transaction_id', 'user_id', 'workflow', 'started_at']
