// Builds `rondo/model-apis` as modules of their own. Wrangler would put it in the Worker's one file, all of which is
// parsed at every start; a module is parsed only when it is imported. The providers' libraries are half of the core.
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { build, type Plugin } from 'esbuild'
import { packageRoot } from '../../src/cli/init-package.ts'

const FOLDER = '.wrangler/rondo/modules'

// The two forms mean the same, but the first keeps all of zod in the bundle, with its messages in fifty languages.
const onlyUsedZod: Plugin = {
  name: 'only-used-zod',
  setup(plugin) {
    plugin.onLoad({ filter: /[\\/](@ai-sdk[\\/][\w-]+|ai)[\\/]dist[\\/].*\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        /^import \{ (?:z as )?(z\S*) \}(?= from "zod\/v4")/gm,
        'import * as $1',
      ),
    }))
  },
}

// Wrangler uploads all that it finds there.
rmSync(FOLDER, { recursive: true, force: true })
await build({
  entryPoints: [join(packageRoot(), 'dist/lib/model-apis.js')],
  outdir: FOLDER,
  bundle: true,
  splitting: true,
  format: 'esm',
  plugins: [onlyUsedZod],
  // As Wrangler bundles.
  target: 'es2024',
  conditions: ['workerd', 'worker', 'browser'],
  external: ['cloudflare:*', 'node:*'],
  define: { 'process.env.NODE_ENV': '"production"' },
  keepNames: true,
})
