// The development server. `npm start` runs this file, and `rondo dev` runs its build.
import { existsSync, readFileSync } from 'node:fs'
import { stopWithParent } from '../../../scripts/launch/process.js'
import { packageRoot } from '../init-package.ts'
import { readFlags, withDefaults } from './flags.ts'
import { announceServer } from './presence.ts'
import { serve, wranglerDev } from './serve.ts'

const args = process.argv.slice(2)
const flags = readFlags(args)
const config = flags.get('config') ?? ['wrangler.json', 'wrangler.jsonc', 'wrangler.toml'].find(existsSync)

/** Only a Worker with `rondo/commerce` binds the mailboxes. The stock Worker, which has no configuration yet, does. */
const hasCommerce = () =>
  !config || (existsSync(config) && /^(?!\s*(#|\/\/)).*BECKN_MAILBOXES/m.test(readFileSync(config, 'utf8')))

/** Starts to watch a project's definitions, and gives the flags that a folder without a configuration needs. */
async function prepareProject(): Promise<Record<string, string>> {
  // Imported late: these modules import YAML, which Node can load only once they are built.
  const { watchDefinitions } = await import('./watch.ts')
  if (!config || (existsSync(config) && readFileSync(config, 'utf8').includes('rondo/definitions'))) {
    await watchDefinitions()
    announceServer(Number(readFlags(withDefaults(args)).get('port')))
    process.env.RONDO_WATCHING = 'true'
  } else if (existsSync('workflows')) {
    console.error(
      `${config} has no alias for rondo/definitions, so workflows/ is loaded only if the Worker imports it.`,
    )
  }
  return config ? {} : (await import('../../../scripts/project/stock.ts')).stockFlags()
}

stopWithParent()
if (flags.get('help') !== undefined) process.exit(await wranglerDev(args))
// Rondo's own Worker imports its workflows, so Wrangler watches them.
const isRondoItself = process.cwd() === packageRoot()
const allArgs = withDefaults(args, isRondoItself ? {} : await prepareProject())
process.exit(await (hasCommerce() ? serve(allArgs) : wranglerDev(allArgs)))
