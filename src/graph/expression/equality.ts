import type { ASTNode } from '@marcbachmann/cel-js'
import { LIMITS } from '../../base/limits.ts'
import { parse } from './library.ts'
import { compileProgram, type Program } from './program.ts'
import { Fault } from './values.ts'

/** The two sides of an `==` that must hold for a condition to be true, such as `signal.data.id == item`. */
export type Equality = { subject: Program; other: Program }

const conjuncts = (node: ASTNode): ASTNode[] => (node.op === '&&' ? node.args.flatMap(conjuncts) : [node])

/** Finds the condition's equalities whose `subject` reads only `root`, and whose `other` reads only other names. */
export function equalitiesOn(root: string, source: string): Equality[] {
  if (source.length > LIMITS.expressionLength) return []
  try {
    return conjuncts(parse(source)).flatMap((node) => {
      if (node.op !== '==') return []
      const sides = node.args.map((side) => compileProgram(source, side)).filter(({ reads }) => reads.length > 0)
      const subject = sides.find(({ reads }) => reads.every((read) => read.root === root))
      const other = sides.find(({ reads }) => reads.every((read) => read.root !== root))
      return subject && other ? [{ subject, other }] : []
    })
  } catch (thrown) {
    // Compiling the condition itself reports what is wrong with it.
    if (thrown instanceof Fault || thrown instanceof RangeError) return []
    throw thrown
  }
}
