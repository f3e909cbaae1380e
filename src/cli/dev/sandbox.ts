import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { convertV4MiniflareOptions, Miniflare } from 'miniflare'
import { stringifyJson } from '../../base/json-text.ts'
import { makeKeys } from '../../commerce/beckn/keys.ts'
import { packageRoot } from '../init-package.ts'

const dir = join(packageRoot(), 'sandbox')
// This file exists only in the package's `dist/`. A checkout bundles the sandbox when it starts.
const prebuilt = join(import.meta.dirname, 'sandbox-worker.js')
const BUYER = { subscriber_id: 'rondo.sandbox', key_id: 'k1' }

/** What ONDC requires of a buyer app besides its keys. All are made up. */
const ONDC_SETTINGS = {
  BECKN_NETWORK: 'ondc',
  BECKN_TERMS_URL: 'https://sandbox.invalid/terms',
  BECKN_UPI_ADDRESS: 'rondo@sandbox',
  BECKN_TAX_NUMBER: '29AAAAA0000A1Z5',
}

export type SandboxMode = 'core' | 'ondc'

let bundled: Promise<string> | undefined

async function bundle(): Promise<string> {
  const esbuild = await import('esbuild')
  const { outputFiles } = await esbuild.build({
    entryPoints: [join(dir, 'worker.ts')],
    bundle: true,
    write: false,
    format: 'esm',
    external: ['cloudflare:*', 'node:*'],
  })
  await esbuild.stop()
  return outputFiles[0]?.text ?? ''
}

/** Runs the sandbox on loopback. `stateDir` has the layout of `wrangler dev --persist-to`. */
export async function runSandbox(
  stateDir: string,
  options: { port?: number; stageSeconds?: number; network?: SandboxMode } = {},
) {
  bundled ??= existsSync(prebuilt) ? readFile(prebuilt, 'utf8') : bundle()
  const config = await readFile(join(dir, 'wrangler.toml'), 'utf8')
  const setting = (key: string) => new RegExp(`^${key} = "(.*)"`, 'm').exec(config)?.[1] ?? ''
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: '127.0.0.1',
      port: options.port ?? 0,
      cf: false,
      resourcePersistencePath: join(stateDir, 'v3'),
      // NOSENTRY marks workerd's harmless notes, such as that an alarm is overdue after a restart.
      handleStructuredLogs: ({ message }) =>
        void (message.includes('NOSENTRY') || console.error(`sandbox: ${message}`)),
      workers: [
        {
          name: setting('name'),
          compatibilityDate: setting('compatibility_date'),
          compatibilityFlags: ['nodejs_compat'],
          modulesRoot: dir,
          modules: [{ type: 'ESModule', path: join(dir, 'worker.js'), contents: await bundled }],
          durableObjects: { NETWORK: { className: 'SandboxNetwork', useSQLite: true } },
          bindings: {
            STAGE_SECONDS: String(options.stageSeconds ?? setting('STAGE_SECONDS')),
            MODE: options.network ?? setting('MODE'),
          },
        },
      ],
    }),
  )
  const { origin } = await miniflare.ready.catch(async (error) => {
    await miniflare.dispose().catch(() => {})
    throw error
  })
  return { url: origin, stop: () => miniflare.dispose() }
}

/** Registers the server at `rondoUrl` with the sandbox and returns its settings. The key is new, so none is stored. */
export async function joinSandbox(url: string, rondoUrl: string, network: SandboxMode = 'core') {
  const { privateKey, publicKey } = await makeKeys('Ed25519')
  const record = { ...BUYER, url: `${rondoUrl}/beckn`, signing_public_key: publicKey }
  const response = await fetch(`${url}/registry/subscribe`, { method: 'POST', body: stringifyJson(record) })
  const answer = await response.text()
  if (!response.ok) throw new Error(`The sandbox refused to register ${rondoUrl}: ${answer}`)
  return {
    BECKN_SUBSCRIBER_ID: record.subscriber_id,
    BECKN_KEY_ID: record.key_id,
    BECKN_PRIVATE_KEY: privateKey,
    BECKN_BAP_URI: record.url,
    BECKN_GATEWAY_URL: `${url}/gateway`,
    BECKN_REGISTRY_URL: `${url}/registry`,
    BECKN_GEOCODER_URL: `${url}/geocode`,
    BECKN_SANDBOX: 'true',
    ...(network === 'ondc' && { ...ONDC_SETTINGS, BECKN_REGISTRY_URL: `${url}/registry/v2.0` }),
  }
}
