import type { CelFunction } from './values.ts'

// A function is known by its signature, `name/arity`. A leading dot marks a method, whose receiver is the first argument
// and is not counted. A dot within the name follows a namespace, as in `math.round/1`. The arity `*` is one or more.

export type Functions = Record<string, CelFunction>

/** Offers a function both as `name(a, b)` and as `a.name(b)`, for each number of arguments. */
export function bothForms(name: string, arities: number[], apply: CelFunction): Functions {
  const signatures = arities.flatMap((arity) => [`${name}/${arity}`, `.${name}/${arity - 1}`])
  return Object.fromEntries(signatures.map((signature) => [signature, apply]))
}

export const nameOf = (signature: string): string => signature.replace(/^\.|\/.+$/g, '')

/** Shows a signature as a call: `.split/2` becomes `a.split(b, c)`. */
export function usage(signature: string): string {
  const [name = '', arity] = signature.split('/')
  const first = Number(name.startsWith('.'))
  const args = ['a', 'b', 'c', 'd'].slice(first, first + (arity === '*' ? 1 : Number(arity)))
  return `${first ? 'a' : ''}${name}(${args.join(', ')}${arity === '*' ? ', …' : ''})`
}
