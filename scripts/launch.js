// Runs an npm script's task, after installing a suitable Node and the dependencies if they are missing.
// Nothing may be installed yet, and Node may be old: here and in launch/, import only built-in modules.
import { ensureDependencies } from './launch/dependencies.js'
import { useSupportedNode } from './launch/node.js'
import { root } from './launch/package.js'
import { exitWithError, run, stopWithParent } from './launch/process.js'
import { commandFor } from './launch/tasks.js'

async function launch([task, ...args]) {
  const command = commandFor(task, args)
  process.chdir(root)
  if (process.env.npm_lifecycle_event === task) stopWithParent()
  const node = await useSupportedNode(root)
  await ensureDependencies(root)
  return run(node, command)
}

launch(process.argv.slice(2)).then(process.exit, exitWithError)
