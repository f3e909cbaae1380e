import type { Known } from '../check/calls.ts'
import type { Body, BodyOf, Channel, Graph, Join, Recovery, Step, Workflow } from '../plan.ts'
import type { Checker } from './checker.ts'
import type { Names } from './expressions.ts'
import { agentShape, ERROR, MEMORIES, OTHER_RUN, RUN, SIGNAL, settledShape, TEAM, VERDICT } from './fixed.ts'
import {
  anyOf,
  fieldOf,
  IMPROVISED,
  itemOf,
  listShape,
  mapShape,
  NULL,
  once,
  openMap,
  SCALAR,
  type Shape,
  UNKNOWN,
} from './shapes.ts'

// How many outputs may wait on one another's shapes. Nodes are checked in running order, so only loops come near this.
const MAX_DEPTH = 24

const joined = (join: Join, output: Shape) => (join === 'settled' ? settledShape(output) : output)

/** Works out what the nodes of a workflow give, and so the names that their expressions see. */
export class Outputs {
  readonly #checker: Checker
  readonly #main: Workflow
  readonly #known: Known | undefined
  readonly #shapes = new Map<Step | Workflow | Channel, Shape>()
  #depth = 0

  constructor(checker: Checker, main: Workflow, known: Known | undefined) {
    this.#checker = checker
    this.#main = main
    this.#known = known
  }

  workflowNamed(name: string): Workflow | undefined {
    return name === this.#main.name ? this.#main : this.#known?.subgraphs?.get(name)
  }

  /** The names at the top of a workflow, outside its graph. */
  namesIn({ input, channels }: Workflow): Names {
    const state = once(() => mapShape(new Map([...channels].map(([name, each]) => [name, this.ofChannel(each)]))))
    return {
      input: () => this.#checker.shapeOfSchema(input),
      state,
      outputs: () => NULL,
      governance: () => openMap(() => VERDICT),
      memory: () => openMap(() => MEMORIES),
      error: () => ERROR,
      run: () => RUN,
    }
  }

  /** The names inside a graph. Until one of its nodes has run, an outer node of the same name shows through. */
  namesInGraph({ nodes }: Graph, outer: Names): Names {
    const outputs = openMap((name) => {
      const step = nodes.get(name)?.step
      return anyOf([step ? this.ofStep(step, names) : NULL, fieldOf(outer.outputs?.() ?? NULL, name)])
    })
    const names = { ...outer, outputs: () => outputs }
    return names
  }

  namesOfItem({ over }: BodyOf<'map'>, outer: Names): Names {
    return { ...outer, item: once(() => itemOf(this.#checker.shapeOf(over, outer))), index: () => SCALAR }
  }

  namesAfter(step: Step, names: Names): Names {
    return { ...names, output: () => this.ofStep(step, names) }
  }

  /** Without a schema a channel may hold anything: a fork, or an earlier version in the conversation, can write it. */
  ofChannel(channel: Channel): Shape {
    const { schema, initial } = channel
    if (!schema) return UNKNOWN
    return this.#cached(channel, () => anyOf([this.#checker.shapeOfSchema(schema), this.#checker.shapeOfData(initial)]))
  }

  ofStep(step: Step, names: Names): Shape {
    return this.#cached(step, () =>
      anyOf([this.#ofBody(step.body, names), ...step.recovery.map((each) => this.#ofRecovery(each, names))]),
    )
  }

  /** A shape that depends on itself is unknown at the point where it does. */
  #cached(key: Step | Workflow | Channel, compute: () => Shape): Shape {
    const earlier = this.#shapes.get(key)
    if (earlier || this.#depth >= MAX_DEPTH) return earlier ?? UNKNOWN
    this.#shapes.set(key, UNKNOWN)
    this.#depth++
    const shape = compute()
    this.#depth--
    this.#shapes.set(key, shape)
    return shape
  }

  #ofRecovery(recovery: Recovery, names: Names): Shape {
    if (recovery.type === 'fallback') return this.ofStep(recovery.step, names)
    if (recovery.type === 'use') return this.#checker.shapeOf(recovery.value, names)
    return recovery.type === 'escalate' ? IMPROVISED : NULL
  }

  #ofGraph(graph: Graph, outer: Names): Shape {
    if (!graph.output) return outer.state?.() ?? UNKNOWN
    return this.#checker.shapeOf(graph.output, this.namesInGraph(graph, outer))
  }

  #ofWorkflow(name: string): Shape {
    const workflow = this.workflowNamed(name)
    return workflow ? this.#cached(workflow, () => this.#ofGraph(workflow.graph, this.namesIn(workflow))) : UNKNOWN
  }

  #ofBody(body: Body, names: Names): Shape {
    const checker = this.#checker
    switch (body.type) {
      case 'compute':
        return checker.shapeOfSchema(this.#known?.manifests?.get(body.protocol)?.output)
      case 'transform':
        return checker.shapeOf(body.value, names)
      case 'parallel':
        return mapShape(
          new Map(body.branches.map(([name, step]) => [name, joined(body.join, this.ofStep(step, names))])),
        )
      case 'map': {
        const { each } = body
        const inner = this.namesOfItem(body, names)
        const kept = each.keep ? checker.shapeOf(each.keep, this.namesAfter(each, inner)) : this.ofStep(each, inner)
        return listShape(joined(body.join, kept))
      }
      case 'inline':
        return this.#ofGraph(body.graph, names)
      case 'workflow':
        return this.#ofWorkflow(body.workflow)
      case 'run':
        return body.detach ? OTHER_RUN : this.#ofWorkflow(body.workflow)
      case 'signal':
        return OTHER_RUN
      case 'human':
        return checker.shapeOfSchema(body.schema)
      case 'listen':
        return body.collect ? listShape(SIGNAL) : SIGNAL
      case 'agent':
        return agentShape(checker.shapeOfSchema(body.schema))
      case 'team':
        return TEAM
      case 'sleep':
      case 'reply':
      case 'fail':
        return NULL
      case 'condition':
      case 'dynamic':
        return UNKNOWN
    }
  }
}
