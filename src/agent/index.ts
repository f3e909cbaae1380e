import { agent } from './agent-task.ts'
import { team } from './team-task.ts'
import { tool } from './tool-task.ts'

/** The behaviours that the engine needs to run `agent` and `team` nodes. */
export const agentBehaviours = { agent, team, tool }
