#!/usr/bin/env node
// Lets a project's scripts run tools that need a newer Node than the one that npm runs on.
import { runNode } from '../scripts/launch/package.js'
import { exitWithError } from '../scripts/launch/process.js'

await runNode(process.argv.slice(2)).then(process.exit, exitWithError)
