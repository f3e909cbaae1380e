import '../launch/polyfills.js'

export * from '../../src/seam.ts'
export { createRondo } from './node-entry.ts'
