export { defineProtocol, defineWorkflow, Failure } from '../define.ts'
export {
  type ContractSubject,
  type DefineTest,
  orchestratorContract,
  type SampleIntent,
} from './orchestrator-contract.ts'
export { runWorkflow, type TestEvent, type TestOptions, type TestRun, type TypedTestEvent } from './run-workflow.ts'
export type { ModelLine, ModelScript, ProtocolScript, ScriptContext } from './scripts.ts'
