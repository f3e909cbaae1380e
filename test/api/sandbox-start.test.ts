import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished, vi } from 'vitest'
import { run } from '../../scripts/launch/process.js'
import { readFlags } from '../../src/cli/dev/flags.ts'
import { serve } from '../../src/cli/dev/serve.ts'
import { networkOf } from '../../src/commerce/beckn/network.ts'
import type { Untyped } from '../support/client.ts'
import { startService } from '../support/service.ts'

vi.mock('../../scripts/launch/process.js', () => ({ run: vi.fn() }))

it('starts the sandbox in ONDC mode for --var BECKN_NETWORK:ondc, and gives Wrangler settings that suit it', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'rondo-sandbox-'))
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }))
  let delivery: unknown
  // A search takes Wrangler's place.
  vi.mocked(run).mockImplementation(async (_, args) => {
    const network = networkOf(readFlags(args).vars as Untyped)
    const request = {
      action: 'search',
      query: { product: 'rice', location: { gps: '12.93,77.62', area_code: '560034' } },
    } as const
    delivery = await (await network.prepare({ domain: 'retail', transaction: 't', message: 'm', request }))()
    return 0
  })
  const buyer = await startService()
  onTestFinished(buyer.stop)
  const port = new URL(buyer.url).port
  await serve(['--var', 'BECKN_NETWORK:ondc', '--ip', '127.0.0.1', '--port', port, '--persist-to', dir])
  expect(delivery).toEqual({ status: 'acknowledged' })
})
