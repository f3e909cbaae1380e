// A project's `[build]` command in wrangler.toml.
import '../scripts/launch/polyfills.js'

// `rondo dev` bundles the definitions itself, so that it can keep serving when one of them has an error.
if (!process.env.RONDO_WATCHING) await import('../dist/bundle.js')
if (process.argv.includes('--model-apis')) await import('../dist/model-apis.js')
