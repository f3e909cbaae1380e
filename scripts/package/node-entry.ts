import '../launch/polyfills.js'

export { Failure } from '../../src/base/failure.ts'
export * from '../../src/define.ts'
export { defineExtension } from '../../src/extension.ts'
export { compile } from '../../src/graph/compile.ts'
export { toMermaid } from '../../src/graph/mermaid.ts'

export function createRondo(): never {
  throw new Error('createRondo works only in a Worker. To run a workflow in Node, use runWorkflow from rondo/testing.')
}
