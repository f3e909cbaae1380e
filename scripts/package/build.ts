// Builds `dist/`, which is what the package ships.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type BuildOptions, build, type Plugin } from 'esbuild'
import { runInstaller } from '../launch/process.js'

const common: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  target: 'es2023',
  packages: 'external',
  loader: { '.yaml': 'text' },
  outdir: 'dist',
}
// By its name in the package, so that a project's `[alias]` can put its own build there.
const modelApisByName: Plugin = {
  name: 'model-apis-by-name',
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\.\/apis\/index\.ts$/ }, () => ({ path: 'rondo/model-apis', external: true })),
}
const node = (...args: string[]) => runInstaller(process.execPath, args)

console.error('Building the rondo package.')
// The console's build clears its own folder, which a running `npm start` may be serving.
for (const name of ['.built', 'lib', 'types']) rmSync(join('dist', name), { recursive: true, force: true })

await Promise.all([
  // Split, so that handlers still load lazily and every entry shares one `Failure`.
  build({
    ...common,
    splitting: true,
    outdir: 'dist/lib',
    plugins: [modelApisByName],
    entryPoints: {
      index: 'src/index.ts',
      core: 'src/core.ts',
      commerce: 'src/commerce/index.ts',
      builtins: 'src/builtins/index.ts',
      // The same four for Node, without what loads only in a Worker.
      node: 'scripts/package/node-entry.ts',
      'node-core': 'scripts/package/node-core.ts',
      'node-commerce': 'scripts/package/node-commerce.ts',
      'node-builtins': 'scripts/package/node-builtins.ts',
      mcp: 'src/mcp.ts',
      'model-apis': 'src/models/apis/index.ts',
      client: 'src/client/index.ts',
      testing: 'src/testing/index.ts',
    },
  }),
  // Not split: these find the package's files from where they lie, which is as deep as their sources.
  build({
    ...common,
    entryPoints: {
      'cli/main': 'src/cli/main.ts',
      dev: 'src/cli/dev/main.ts',
      bundle: 'scripts/project/bundle.ts',
      'model-apis': 'scripts/project/model-apis.ts',
    },
  }),
  build({
    ...common,
    platform: 'browser',
    packages: 'bundle',
    external: ['cloudflare:*', 'node:*'],
    entryPoints: { 'sandbox-worker': 'sandbox/worker.ts' },
  }),
  // Checking is the job of `npm run typecheck`.
  node(
    'node_modules/typescript/bin/tsc',
    '-p',
    'scripts/package',
    '--noEmit',
    'false',
    '--emitDeclarationOnly',
    '--noCheck',
  ),
  node('src/console/build.js'),
])
writeFileSync('dist/.built', '')
