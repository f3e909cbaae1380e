#!/usr/bin/env node
import { ensureBuilt, root, runNode } from '../scripts/launch/package.js'
import { exitWithError } from '../scripts/launch/process.js'

const args = process.argv.slice(2)
await ensureBuilt().catch(exitWithError)
await import('../scripts/launch/polyfills.js')
// Only the development server needs a new Node, so only it gets a process of its own.
const server = ['--disable-warning=ExperimentalWarning', `${root}/dist/dev.js`, ...args.slice(1)]
if (args[0] === 'dev') await runNode(server).then(process.exit, exitWithError)
else process.exitCode = await (await import('../dist/cli/main.js')).main(args)
