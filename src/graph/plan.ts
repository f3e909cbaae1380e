import type { RunError } from '../base/failure.ts'
import type { Path } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import type { Addressee } from './approval.ts'
import type { Equality } from './expression/equality.ts'
import type { Manifest } from './manifest.ts'
import type { MemoryUse } from './memory-use.ts'
import type { ModelOptions } from './model-options.ts'
import type { Reducer } from './reducers.ts'
import type { ModelReference, Reference } from './reference.ts'
import type { Role } from './role.ts'
import type { Schema } from './schema.ts'
import type { Read, Template } from './template.ts'

export type { Reference }

/** Everything that a run needs: its workflow, and whatever that refers to. */
export interface Plan {
  /** The key of `main` among `workflows`. */
  name: string
  main: Workflow
  workflows: ReadonlyMap<string, Workflow>
  protocols: ReadonlyMap<string, Manifest>
  roles: ReadonlyMap<string, Role>
  /** The main workflow is a chat turn: its agent reads and extends the conversation's history. */
  isChat: boolean
  /** Set if this release cannot read one of the definitions. The plan is then incomplete, and must not be run. */
  fault?: RunError
}

export interface Workflow {
  name: string
  description?: string
  intents: { domain: string; operation: string }[]
  /** Whether an intent that arrives before a node waits for it is refused. Otherwise it is queued. */
  refusesEarlyIntents: boolean
  /** It says `effects: once`. */
  effectsOnce: boolean
  input?: Schema
  /** Gives a run's labels from its `input`. */
  labels?: Template
  channels: Map<string, Channel>
  limits: {
    visits: number
    concurrency: number
    tags: Record<string, number>
    durationMs?: number
    tokens?: number
    cost?: number
  }
  graph: Graph
  /** Every node, inline ones too, by `Step.key`. */
  steps: Map<string, Step>
  /** Each place that reads a node's result. `reader` is a node of the same graph, or `end`. */
  resultReads: { graph: Graph; node: string; reader?: string; isOptional?: true }[]
  references: Reference[]
  models: ModelReference[]
}

export interface Channel {
  initial: Json
  reduce: Reducer
  /** The name of a built-in reducer, or `expression`. */
  reducer: string
  /** The reducer, if it is an expression. */
  combine?: Template
  schema?: Schema
  /** Set when the schema looks at each item alone, so that only new items need checking. */
  itemwise: boolean
  isConversationScoped: boolean
}

export interface Graph {
  entry: Route[]
  nodes: Map<string, GraphNode>
  output?: Template
}

export interface GraphNode {
  name: string
  /** The node's position in `nodes`. Branches merge in this order. */
  index: number
  /** The node's position in running order. Every edge leads to a higher rank, except back to the head of a loop. */
  rank: number
  step: Step
  routes: Route[]
  /** Where a branch can go from here, `goto` included. */
  next: GraphNode[]
  previous: GraphNode[]
}

/** Targets are node names; `end` is left out. */
export type Route = { path: Path } & (
  | { type: 'always'; to: string[] }
  | { type: 'if'; test: Template; source: string; to: string[]; otherwise: string[] }
  | { type: 'switch'; value: Template; source: string; cases: Map<string, string[]>; otherwise?: string[] }
)

/** What a node does, whether it is in a graph's `nodes` or nested in another node. */
export interface Step {
  /** Its path in the definition. Stored runs refer to steps by this. */
  key: string
  path: Path
  body: Body
  set: [channel: string, update: Template][]
  reset: string[]
  timeout?: Template
  recovery: Recovery[]
  governance?: Governance
  memory?: MemoryUse
  compensate?: { step: Step; reads: Read[] }
  /** On the `each` of a map: what the map holds in place of the item's output. */
  keep?: Template
}

export type Join = 'all' | 'settled' | 'any' | number

export type Body =
  // `written` is its `with` as the definition has it.
  | { type: 'compute'; protocol: string; input: Template; written?: Json }
  | { type: 'transform'; value: Template }
  | {
      type: 'condition'
      rules: { test: Template; source: string; to: string | string[] }[]
      otherwise?: string | string[]
    }
  | { type: 'parallel'; branches: [name: string, step: Step][]; join: Join; concurrency?: number }
  | { type: 'map'; over: Template; each: Step; join: Join; concurrency?: number }
  | { type: 'inline'; graph: Graph }
  | { type: 'workflow'; workflow: string; input: Template }
  | { type: 'dynamic'; definition: Template; protocols: string[]; input: Template }
  | { type: 'human'; prompt: Template; schema?: Schema; by?: Addressee }
  | { type: 'sleep'; kind: 'for' | 'until'; time: Template }
  | {
      type: 'listen'
      names: string[]
      /** Set if the run's user may send these with a token, as intents. */
      by?: 'user'
      test?: Template
      equalities: Equality[]
      collect?: { time: Template; max?: number }
    }
  | { type: 'reply'; value: Template; error?: Template; state?: Template }
  // For an agent or a team, `input` is the goal.
  | { type: 'agent'; assignment: RoleAssignment; input: Template; files?: Template; model?: Template; schema?: Schema }
  | {
      type: 'team'
      members: Map<string, RoleAssignment>
      input: Template
      model?: Template
      turns: 'round_robin' | 'selector' | 'handoff'
      fallback: string
      until?: Template
      maxTurns: number
    }
  // `target` gives the keys that say which run to start or to signal. For a signal, `input` is its data.
  | { type: 'run'; workflow: string; input: Template; target: Template; detach: boolean }
  | { type: 'signal'; input: Template; target: Template }
  | { type: 'fail'; code: Template; message: Template }

export type BodyOf<Type> = Extract<Body, { type: Type }>

/** The role of an agent node or a team member, with the settings that override the role's own. */
export interface RoleAssignment {
  path: Path
  role: string
  toolBudget?: number
  allowedTools?: string[]
  instructions?: string
  model?: string
  modelOptions?: ModelOptions
}

export const callsOut = ({ type }: Body): boolean => type === 'compute' || type === 'agent' || type === 'team'

export const reachesAnotherRun = ({ type }: Body): boolean => type === 'run' || type === 'signal'

/** Whether a node runs other nodes: a `map`, a `parallel` or any form of `subgraph`. */
export const holdsNodes = (body: Body): boolean => ['map', 'parallel', 'subgraph'].includes(nodeType(body))

export type Recovery = { path: Path; codes?: string[] } & (
  | { type: 'retry'; times: number; delayMs: number; factor: number; maxDelayMs: number }
  | { type: 'fallback'; step: Step }
  | { type: 'escalate'; prompt?: Template; timeout?: Template; by?: Addressee }
  | { type: 'use'; value: Template }
  | { type: 'goto'; node: string }
)

export interface Governance {
  checks: Check[]
  threshold: number
  enforce: boolean
}

export type Check = { name: string; weight: number } & ({ score: Template } | { protocol: string; input?: Template })

const NODE_TYPE_OF = {
  compute: 'compute',
  transform: 'transform',
  condition: 'condition',
  parallel: 'parallel',
  map: 'map',
  inline: 'subgraph',
  workflow: 'subgraph',
  dynamic: 'subgraph',
  human: 'human',
  sleep: 'wait',
  listen: 'wait',
  reply: 'reply',
  agent: 'agent',
  team: 'team',
  run: 'run',
  signal: 'signal',
  fail: 'fail',
} as const satisfies Record<Body['type'], string>

export const NODE_TYPES = Object.values(NODE_TYPE_OF)
export type NodeType = (typeof NODE_TYPES)[number]

/** The type that the definition gives a node. */
export const nodeType = ({ type }: Body): NodeType => NODE_TYPE_OF[type]

/** The sets of nodes that a route chooses between. */
export function choicesOf(route: Route): string[][] {
  if (route.type === 'always') return [route.to]
  return route.type === 'if' ? [route.to, route.otherwise] : [...route.cases.values(), route.otherwise ?? []]
}
