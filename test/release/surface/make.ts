// Writes snapshot.json from the release's own code: node test/release/surface/make.ts <checkout of the release>
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startRondo } from '../../support/server.ts'
import { buildRelease, releaseFolder } from '../release.ts'
import { checkoutSurface } from './checkout.ts'
import { serverSurface } from './server.ts'

const root = releaseFolder()
const settings = ['src/platform/settings.ts', 'src/beckn/settings.ts'].flatMap(
  (file) => readFileSync(join(root, file), 'utf8').match(/(?<=^ {2}|z\.object\(\{ )[A-Z_]+(?=:)/gm) ?? [],
)
const rondo = await startRondo({ build: await buildRelease('src/worker.ts') })
const surface = { ...(await serverSurface(rondo).finally(rondo.stop)), ...(await checkoutSurface(root)), settings }
const lines = Object.entries(surface).map(
  ([subject, names]) => `  "${subject}": ${JSON.stringify([...new Set(names)])}`,
)
writeFileSync(join(import.meta.dirname, 'snapshot.json'), `{\n${lines.join(',\n')}\n}\n`)
