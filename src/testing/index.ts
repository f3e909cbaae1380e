export { defineProtocol, defineWorkflow, Failure } from '../define.ts'
export {
  type ContractSubject,
  type DefineTest,
  orchestratorContract,
  type SampleIntent,
} from './orchestrator-contract.ts'
export {
  runWorkflow,
  type TestChild,
  type TestEvent,
  type TestOptions,
  type TestRun,
  type TypedTestEvent,
} from './run-workflow.ts'
export type { SentSignal } from './runs.ts'
export type { ModelLine, ModelScript, ProtocolScript, ScriptContext } from './scripts.ts'
