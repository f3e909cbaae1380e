import '../launch/polyfills.js'

export { builtins } from '../../src/builtins/index.ts'
