import type { ASTNode } from '@marcbachmann/cel-js'
import { numberFrom } from '../../base/integers.ts'
import { quote, suggest } from '../../base/issue.ts'
import { isObject, type Json, own, toText } from '../../base/json.ts'
import { formatCount, LIMITS } from '../../base/limits.ts'
import { functions, types } from './functions.ts'
import { callLibrary, librarySignatures, parse, parseBytes } from './library.ts'
import { comprehensions, decide } from './macros.ts'
import { negate, operators, select, selectOptional } from './operators.ts'
import { nameOf, usage } from './signatures.ts'
import {
  asBoolean,
  asList,
  asOptional,
  type CelFunction,
  Fault,
  finite,
  type Meter,
  Optional,
  toJson,
  type Value,
} from './values.ts'

export type Scope = Readonly<Record<string, Json | undefined>>

/** What an expression reads from its scope. For `state.cart.total`, `root` is `state` and `keys` are the other two. */
export interface Read {
  root: string
  keys: string[]
  /** The first key is allowed to be missing, as in `state.?cart` and `has(state.cart)`. */
  isOptional?: true
}

export interface Program {
  reads: Read[]
  /** Throws a `Fault`, or a `Failure` when the meter runs out. */
  run(scope: Scope, meter: Meter): Json
}

interface Context {
  scope: Scope
  meter: Meter
  locals: Value[]
}
type Code = (context: Context) => Value

/** Turns CEL, or one `part` of it, into closures over JSON values. Throws a `Fault` if it is not valid. */
export function compileProgram(source: string, part?: ASTNode): Program {
  if (source.length > LIMITS.expressionLength) {
    throw new Fault(`it is longer than the limit of ${formatCount(LIMITS.expressionLength)} characters`)
  }
  const reads: Read[] = []
  const locals: string[] = []
  let nodeCount = 0

  function compile(node: ASTNode, keys: string[] = [], isOptional = false): Code {
    if (++nodeCount > MAX_NODES) throw new Fault(`it has more than the limit of ${formatCount(MAX_NODES)} terms`)
    switch (node.op) {
      case 'value':
        return constant(
          node.args instanceof Uint8Array ? parseBytes(source.slice(node.start, node.end)) : literal(node.args),
        )
      case 'id':
        return variable(node.args, keys, isOptional)
      case '.':
      case '.?':
        return access(
          node.op === '.' ? select : selectOptional,
          compile(node.args[0], [node.args[1], ...keys], node.op === '.?'),
          constant(node.args[1]),
        )
      case '[]':
      case '[?]': {
        const [container, index] = node.args
        const written = index.op === 'value' && typeof index.args === 'string' ? [index.args, ...keys] : []
        const isOptional = node.op === '[?]'
        return access(isOptional ? selectOptional : select, compile(container, written, isOptional), compile(index))
      }
      case 'list': {
        const items = node.args.map((item) => compile(item))
        return (context) => items.map((item) => toJson(item(context)))
      }
      case 'map': {
        const entries = node.args.map(([name, value]) => [compile(name), compile(value)] as const)
        return (context) =>
          Object.fromEntries(entries.map(([name, value]) => [mapKey(name(context)), toJson(value(context))]))
      }
      case '?:': {
        const [test, yes, no] = [compile(node.args[0]), compile(node.args[1]), compile(node.args[2])]
        return (context) => (asBoolean(test(context)) ? yes(context) : no(context))
      }
      case '||':
      case '&&': {
        const operands = node.args.map((operand) => compile(operand))
        return (context) => decide(node.op === '||', operands, (operand) => operand(context), context.meter)
      }
      case '!_': {
        const operand = compile(node.args)
        return (context) => !asBoolean(operand(context))
      }
      case '-_': {
        const operand = compile(node.args)
        return (context) => negate(operand(context))
      }
      case 'call':
        return node.args[0] === 'has' ? has(node.args[1]) : call(node.args[0], node.args[1], false)
      case 'rcall':
        return method(...node.args)
      default:
        return access(operators[node.op], compile(node.args[0]), compile(node.args[1]))
    }
  }

  function variable(name: string, keys: string[], isOptional: boolean): Code {
    const slot = locals.lastIndexOf(name)
    if (slot >= 0) return (context) => context.locals[slot] ?? null
    const builtIn = name === 'optional' ? null : own(types, name)
    if (builtIn !== undefined) return constant(builtIn)
    reads.push({ root: name, keys, ...(isOptional && { isOptional }) })
    return (context) => context.scope[name] ?? null
  }

  function has([field, ...rest]: ASTNode[]): Code {
    if (field?.op !== '.' || rest.length > 0) throw new Fault('has() takes one field, as in has(input.name)')
    const container = compile(field.args[0], [field.args[1]], true)
    return (context) => selectOptional(container(context), field.args[1]).value !== undefined
  }

  /** Compiles `body` with one more variable in scope. Each run is charged for the body's length. */
  function lambda(name: ASTNode | undefined, body: ASTNode | undefined) {
    if (name?.op !== 'id' || !body) throw new Fault('the first argument must name a variable, as in l.map(x, x.id)')
    const slot = locals.push(name.args) - 1
    const before = nodeCount
    const code = compile(body)
    const cost = nodeCount - before + 1
    locals.pop()
    return (context: Context) => (value: Value) => {
      context.meter.charge(cost)
      context.locals[slot] = value
      return code(context)
    }
  }

  function method(name: string, receiver: ASTNode, args: ASTNode[]): Code {
    const signature = `.${name}/${args.length}`
    const [first, second, third] = args
    // A variable hides a namespace of the same name.
    if (receiver.op === 'id' && !locals.includes(receiver.args) && isNamespaced(receiver.args, name))
      return call(`${receiver.args}.${name}`, args, false)
    if (signature === '.bind/3' && second && receiver.op === 'id' && receiver.args === 'cel') {
      const [value, body] = [compile(second), lambda(first, third)]
      return (context) => body(context)(value(context))
    }
    if ((signature === '.orValue/1' || signature === '.or/1') && first) {
      const [left, right] = [compile(receiver), compile(first)]
      return (context) => {
        const optional = asOptional(left(context))
        if (optional.value === undefined) return right(context)
        return name === 'or' ? optional : optional.value
      }
    }
    if (signature === '.optMap/2' || signature === '.optFlatMap/2') {
      const [optional, body] = [compile(receiver), lambda(first, second)]
      return (context) => {
        const { value } = asOptional(optional(context))
        if (value === undefined) return Optional.none
        return name === 'optMap' ? new Optional(body(context)(value)) : asOptional(body(context)(value))
      }
    }
    const comprehension = own(comprehensions, signature)
    if (!comprehension) return call(name, [receiver, ...args], true)
    const [range, body] = [compile(receiver), lambda(first, second)]
    const last = third ? lambda(first, third) : body
    return (context) => {
      const value = range(context)
      const items = isObject(value) ? Object.keys(value) : asList(value)
      if (items !== value) context.meter.charge(items.length)
      return comprehension(items, context.meter, body(context), last(context))
    }
  }

  function call(name: string, nodes: ASTNode[], isMethod: boolean): Code {
    const signature = isMethod ? `.${name}/${nodes.length - 1}` : `${name}/${nodes.length}`
    const args = nodes.map((node) => compile(node))
    const variadic = nodes.length > Number(isMethod) ? own(functions, signature.replace(/\d+$/, '*')) : undefined
    const apply = own(functions, signature) ?? variadic ?? fromLibrary(name, signature)
    return (context) => {
      const [first = null, ...rest] = args.map((arg) => arg(context))
      return apply(context.meter, first, ...rest)
    }
  }

  const code = compile(part ?? parse(source))
  return {
    reads,
    run(scope, meter) {
      meter.charge(nodeCount)
      return toJson(code({ scope, meter, locals: [] }))
    },
  }
}

// The most syntax nodes in one expression. This also bounds recursion, both in compiling and in evaluating.
const MAX_NODES = 2_000

const constant =
  (value: Value): Code =>
  () =>
    value

function access(apply: (left: Value, right: Value, meter: Meter) => Value, left: Code, right: Code): Code {
  return (context) => apply(left(context), right(context), context.meter)
}

function literal(value: Value | bigint): Value {
  const plain = value?.valueOf() ?? null
  if (typeof plain !== 'bigint') return typeof plain === 'number' ? finite(plain) : plain
  const integer = numberFrom(String(plain))
  return typeof integer === 'bigint' ? integer : finite(integer)
}

function mapKey(value: Value): string {
  if (typeof value === 'object') throw new Fault('the key of a map must be a string, number or boolean')
  return toText(value)
}

const NAMESPACES = ['math', 'regex', 'base64', 'url', 'lists', 'strings']

const isNamespaced = (receiver: string, name: string) =>
  NAMESPACES.includes(receiver) || (receiver === 'optional' && name === 'ofNonZeroValue')

function fromLibrary(name: string, signature: string): CelFunction {
  if (name === 'uint' || signature === '.bind/3' || !librarySignatures().has(signature)) {
    const known = [...Object.keys(functions), ...Object.keys(comprehensions), ...librarySignatures()]
    const names = new Set(known.map(nameOf))
    names.delete('uint')
    const forms = known.filter((other) => names.has(nameOf(other)) && `.${nameOf(other)}`.endsWith(`.${name}`))
    if (forms.length === 0) throw new Fault(`no function ${quote(name)}. ${suggest(name, names)}`)
    throw new Fault(`${name} is written ${[...new Set(forms.map(usage))].join(' or ')}`)
  }
  const source = usage(signature)
  return (meter, ...args) => callLibrary(source, args, meter)
}
