// npm runs this before it packs or installs from Git, but also after it installs a checkout's own dependencies. A build
// is not wanted then, and would wait for ever on the launcher that started that install.
import { realpathSync } from 'node:fs'
import { ensureBuilt, root } from './package.js'
import { exitWithError } from './process.js'

const { npm_command: command, npm_config_local_prefix: project = '.' } = process.env
const isOwnInstall = command !== 'pack' && command !== 'publish' && realpathSync(project) === realpathSync(root)

if (!isOwnInstall) await ensureBuilt().catch(exitWithError)
