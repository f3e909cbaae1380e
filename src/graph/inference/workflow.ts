import { type Issue, type Path, quote } from '../../base/issue.ts'
import type { Known } from '../check/calls.ts'
import type { Body, Graph, Route, Step, Workflow } from '../plan.ts'
import type { Schema } from '../schema.ts'
import type { Source } from '../source.ts'
import type { Template } from '../template.ts'
import { checkArguments } from './arguments.ts'
import { type Checker, templatesIn, warningsFrom } from './checker.ts'
import type { Names } from './expressions.ts'
import { SIGNAL, TURN } from './fixed.ts'
import { Outputs } from './outputs.ts'
import { anyOf, listShape, type Shape } from './shapes.ts'

type Callee = { callee: string; schema: Schema | undefined }

const fallbacksOf = ({ recovery }: Step): Step[] =>
  recovery.flatMap((each) => (each.type === 'fallback' ? [each.step, ...fallbacksOf(each.step)] : []))

const inputOf = (body: Body) => ('input' in body ? body.input : undefined)

/** Warns of fields that a compiled workflow reads and its values do not have, and of inputs that its calls get wrong. */
export const workflowFieldWarnings = (workflow: Workflow, source: Source, known?: Known): Issue[] =>
  warningsFrom(source, (checker) => checkWorkflow(checker, workflow, known))

function checkWorkflow(checker: Checker, workflow: Workflow, known: Known | undefined): void {
  const outputs = new Outputs(checker, workflow, known)
  /** For a `with` that fallbacks inherit: the inputs of all that get it. */
  const sharing = new Map<Template, Shape>()

  const protocolNamed = (name: string): Callee => ({
    callee: `the protocol ${quote(name)}`,
    schema: known?.manifests?.get(name)?.input,
  })

  function calleeOf(body: Body): Callee | undefined {
    if (body.type === 'compute') return protocolNamed(body.protocol)
    if (body.type !== 'workflow' && body.type !== 'run') return undefined
    return { callee: `the workflow ${quote(body.workflow)}`, schema: outputs.workflowNamed(body.workflow)?.input }
  }

  /** A call without `with` gets `{}`, and is reported at `path`. */
  function checkCall({ callee, schema }: Callee, input: Template, path: Path) {
    const written = input.written && 'value' in input.written ? input.written : { value: {}, path }
    if (schema) checkArguments(checker, { callee, schema, ...written, shared: sharing.get(input) })
  }

  function checkInput(step: Step) {
    const [input, callee] = [inputOf(step.body), calleeOf(step.body)]
    if (!input) return
    if (!sharing.has(input)) {
      const takers = [step, ...fallbacksOf(step)].filter(({ body }) => inputOf(body) === input)
      const shapes = takers.map(({ body }) => checker.shapeOfSchema(calleeOf(body)?.schema))
      sharing.set(input, anyOf(shapes))
    }
    if (callee) checkCall(callee, input, step.path)
  }

  function checkBody(body: Body, names: Names) {
    if (body.type === 'listen') {
      checker.check({ ...names, signal: () => SIGNAL }, body.test, body.collect?.time)
    } else if (body.type === 'team') {
      checker.check({ ...names, transcript: () => listShape(TURN), message: () => TURN }, ...templatesIn(body))
    } else checker.check(names, ...templatesIn(body))

    if (body.type === 'condition') for (const { test } of body.rules) checker.check(names, test)
    if (body.type === 'parallel') for (const [, branch] of body.branches) checkStep(branch, names)
    if (body.type === 'map') checkStep(body.each, outputs.namesOfItem(body, names))
    if (body.type === 'inline') checkGraph(body.graph, names)
  }

  function checkStep(step: Step, names: Names) {
    checkInput(step)
    checkBody(step.body, names)
    checker.check(names, step.timeout, step.memory?.read?.query)
    for (const recovery of step.recovery) {
      if (recovery.type === 'fallback') checkStep(recovery.step, names)
      else checker.check(names, ...templatesIn(recovery))
    }
    const after = outputs.namesAfter(step, names)
    checker.check(after, step.keep, step.memory?.write?.text)
    for (const [, update] of step.set) checker.check(after, update)
    for (const check of step.governance?.checks ?? []) {
      checker.check(after, ...templatesIn(check))
      if ('protocol' in check && check.input) checkCall(protocolNamed(check.protocol), check.input, step.path)
    }
    if (step.compensate) checkStep(step.compensate.step, after)
  }

  function checkRoutes(routes: Route[], names: Names) {
    for (const route of routes) checker.check(names, ...templatesIn(route))
  }

  function checkGraph(graph: Graph, outer: Names) {
    const names = outputs.namesInGraph(graph, outer)
    checkRoutes(graph.entry, names)
    for (const { step, routes } of [...graph.nodes.values()].sort((a, b) => a.rank - b.rank)) {
      // Worked out now, so that a long chain of nodes is not followed all at once from its end.
      outputs.ofStep(step, names)
      checkStep(step, names)
      checkRoutes(routes, outputs.namesAfter(step, names))
    }
    checker.check(names, graph.output)
  }

  const names = outputs.namesIn(workflow)
  checker.check(names, workflow.labels)
  for (const channel of workflow.channels.values())
    checker.check({ current: () => outputs.ofChannel(channel) }, channel.combine)
  checkGraph(workflow.graph, names)
}
