import type { ASTNode } from '@marcbachmann/cel-js'
import { own } from '../../base/json.ts'
import { comprehensions } from '../expression/macros.ts'
import type { Meter } from '../expression/values.ts'
import {
  anyOf,
  fieldOf,
  itemOf,
  lacks,
  listShape,
  mapShape,
  memberOf,
  NULL,
  SCALAR,
  type Shape,
  UNKNOWN,
} from './shapes.ts'

/** The shapes of the names in scope. A name that is left out is unknown. */
export type Names = Readonly<Record<string, () => Shape>>

/** One read of a field, as in `input.amount`. It `isTest` if it allows for the field to be missing. */
export type FieldRead = { node: ASTNode; container: ASTNode; shape: Shape; name: string; isTest: boolean }

const textIn = (node: ASTNode) => (node.op === 'value' && typeof node.args === 'string' ? node.args : undefined)

const flatten = (list: Shape) =>
  listShape(anyOf(itemOf(list).map((form) => (form.kind === 'list' ? form.items() : [form]))))

/** Functions that pass on parts of their arguments. An optional has the shape of its value. */
const RESULTS: Record<string, (first: Shape, ...rest: Shape[]) => Shape> = {
  ...Object.fromEntries(
    ['dyn', 'value', 'sort', 'distinct', 'reverse', 'slice'].map((name) => [name, (first: Shape) => first]),
  ),
  or: (...all) => anyOf(all),
  orValue: (...all) => anyOf(all),
  merge: (...all) => anyOf(all),
  values: (map) => listShape(memberOf(map)),
  flatten: (list, depth) => (depth ? UNKNOWN : flatten(list)),
}

/** The shape of what an expression gives. `onRead` is told of each field that it reads by name. */
export function shapeOfExpression(
  root: ASTNode,
  names: Names,
  meter: Meter,
  onRead?: (read: FieldRead) => void,
): Shape {
  const locals: [name: string, shape: Shape][] = []
  const optionals = new Set<ASTNode>()

  /** Also notes whether the selection is optional. After one `.?`, all that follow are. */
  function inferContainer(selection: ASTNode, container: ASTNode): Shape {
    const shape = infer(container)
    if (selection.op === '.?' || selection.op === '[?]' || optionals.has(container)) optionals.add(selection)
    return shape
  }

  function infer(node: ASTNode): Shape {
    const shape = inferNode(node)
    meter.charge(1 + shape.length)
    return shape
  }

  function inferNode(node: ASTNode): Shape {
    switch (node.op) {
      case 'value':
        return node.args === null ? NULL : SCALAR
      case 'id':
        return locals.findLast(([name]) => name === node.args)?.[1] ?? own(names, node.args)?.() ?? UNKNOWN
      case '.':
      case '.?':
        return select(node, node.args[0], node.args[1])
      case '[]':
      case '[?]': {
        const [container, index] = node.args
        const name = textIn(index)
        if (name !== undefined) return select(node, container, name)
        infer(index)
        return memberOf(inferContainer(node, container))
      }
      case 'list':
        return listShape(anyOf(node.args.map(infer)))
      case 'map': {
        const fields = new Map<string, Shape>()
        let isComputed = false
        for (const [key, value] of node.args) {
          infer(key)
          isComputed ||= textIn(key) === undefined
          fields.set(textIn(key) ?? '', infer(value))
        }
        return isComputed ? UNKNOWN : mapShape(fields)
      }
      case '?:':
        return anyOf(node.args.map(infer).slice(1))
      case '+':
        return anyOf(node.args.map(infer))
      case '!_':
      case '-_':
        infer(node.args)
        return SCALAR
      case 'call': {
        const [name, [first]] = node.args
        if (name !== 'has' || first?.op !== '.') return call(...node.args)
        select(first, ...first.args, true)
        return SCALAR
      }
      case 'rcall':
        return method(...node.args)
      default: {
        const name = node.op === 'in' ? textIn(node.args[0]) : undefined
        if (name === undefined) node.args.forEach(infer)
        else select(node, node.args[1], name, true)
        return SCALAR
      }
    }
  }

  function select(node: ASTNode, container: ASTNode, name: string, isGuard = false): Shape {
    const shape = inferContainer(node, container)
    onRead?.({ node, container, shape, name, isTest: isGuard || optionals.has(node) })
    return lacks(shape, name) ? UNKNOWN : fieldOf(shape, name)
  }

  function call(name: string, args: ASTNode[]): Shape {
    const [first = UNKNOWN, ...rest] = args.map(infer)
    return own(RESULTS, name)?.(first, ...rest) ?? UNKNOWN
  }

  function method(name: string, receiver: ASTNode, args: ASTNode[]): Shape {
    const signature = `.${name}/${args.length}`
    const [variable, ...bodies] = args
    /** The shape of the last of `nodes`, with the macro's variable in scope. */
    function given(shape: Shape, nodes: ASTNode[]): Shape {
      locals.push([String(variable?.args), shape])
      const result = nodes.map(infer).at(-1) ?? UNKNOWN
      locals.pop()
      return result
    }
    if (signature === '.bind/3' && bodies[0]) return given(infer(bodies[0]), bodies.slice(1))
    if (signature === '.optMap/2' || signature === '.optFlatMap/2') return given(infer(receiver), bodies)
    if (!own(comprehensions, signature)) return call(name, [receiver, ...args])
    const item = itemOf(infer(receiver))
    const result = given(item, bodies)
    if (name === 'map') return listShape(result)
    return name === 'filter' || name === 'sortBy' ? listShape(item) : SCALAR
  }

  return infer(root)
}
