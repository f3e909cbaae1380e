// Orchestrators that `create-orchestrator.js` wrote into a checkout may import `Failure` from this path.
export { Failure } from '../base/failure.ts'
