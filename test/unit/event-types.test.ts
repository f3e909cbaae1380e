import { spawnSync } from 'node:child_process'
import { expect, it } from 'vitest'

it.each(['true', 'false'])('compiles the programs in test/types, with noUncheckedIndexedAccess %s', (setting) => {
  const args = ['node_modules/typescript/bin/tsc', '-p', 'test/types', '--noUncheckedIndexedAccess', setting]
  const { stdout, stderr, status } = spawnSync(process.execPath, args, { encoding: 'utf8' })
  expect({ output: stdout + stderr, status }).toEqual({ output: '', status: 0 })
})
