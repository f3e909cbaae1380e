import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { hostIntent } from './custom/host.ts'
import type { CreateOrchestrator } from './custom/interface.ts'
import { GraphOrchestrator } from './graph-adapter.ts'
import type { Intent, IntentCall, IntentResult } from './orchestrator.ts'

type Execute = (intent: Intent, call: IntentCall) => Promise<IntentResult>

const BUILT_IN = 'graph'
// No "/", since the name is a part of its storage keys.
const NAME = /^[A-Za-z][\w-]{0,63}$/

const registered = new Map<string, Execute>([[BUILT_IN, (intent, call) => new GraphOrchestrator(call).execute(intent)]])

/** Throws a `Failure` that names the setting if nothing is registered under `name`. */
export function orchestratorNamed(name: string): Execute {
  const execute = registered.get(name)
  if (execute) return execute
  throw new Failure(
    'invalid_settings',
    `ORCHESTRATOR_TYPE is ${quote(name)}, but the known orchestrators are: ${[...registered.keys()].join(', ')}`,
  )
}

export const OrchestratorFactory = {
  /** Call at start-up. `ORCHESTRATOR_TYPE` then chooses among the names. The last registration of a name holds. */
  registerOrchestrator<Added = unknown>(name: string, create: CreateOrchestrator<Added>): void {
    if (!NAME.test(name))
      throw new Error(
        `${quote(name)} cannot name an orchestrator. Use a letter, then up to 63 letters, digits, "-" and "_"`,
      )
    if (name === BUILT_IN) throw new Error(`"${BUILT_IN}" is the built-in orchestrator. Choose another name`)
    if (typeof create !== 'function')
      throw new Error(`the orchestrator ${quote(name)} must be given as a function: (context) => ({ execute })`)
    registered.set(name, (intent, call) => hostIntent({ name, create: create as CreateOrchestrator }, intent, call))
  },
}
