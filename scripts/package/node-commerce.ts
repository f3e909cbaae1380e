import '../launch/polyfills.js'

export { withoutObjects as commerce } from '../../src/commerce/extension.ts'
