import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { isFresh } from '../../scripts/launch/dependencies.js'
import { installOnce } from '../../scripts/launch/lock.js'
import { ensureNode, isSupported } from '../../scripts/launch/node.js'
import { run } from '../../scripts/launch/process.js'
import { commandFor } from '../../scripts/launch/tasks.js'
import { readFlags, withDefaults, withPort } from '../../src/cli/dev/flags.ts'
import { hasNetwork } from '../../src/cli/dev/serve.ts'

let root: string

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'rondo-launch-'))
})

afterEach(() => {
  vi.unstubAllEnvs()
  rmSync(root, { recursive: true })
})

function write(path: string, content: object = {}) {
  mkdirSync(dirname(join(root, path)), { recursive: true })
  writeFileSync(join(root, path), JSON.stringify(content))
}

describe('choosing a Node', () => {
  it.each([
    ['20.20.2', false],
    ['22.9.0', false],
    ['22.18.9', false],
    ['22.19.0', true],
    ['24.0.0', true],
  ])('%s is supported: %s', (version, supported) => {
    expect(isSupported(version)).toBe(supported)
  })

  it('keeps one that is new enough', async () => {
    expect(await ensureNode(root, '24.1.0')).toBe(process.execPath)
  })

  it('says what to install when there is no conda tool', async () => {
    vi.stubEnv('PATH', root)
    await expect(ensureNode(root, '20.1.0')).rejects.toThrow(/22\.19 or later.*20\.1\.0.*micromamba, mamba or conda/s)
  })

  it('uses the one in .node only if its install finished', async () => {
    vi.stubEnv('PATH', root)
    write('.node/bin/node')
    await expect(ensureNode(root, '20.1.0')).rejects.toThrow()
    write('.node/.installed')
    expect(await ensureNode(root, '20.1.0')).toBe(join(root, '.node/bin/node'))
  })
})

describe('installing dependencies', () => {
  const tool = 'node_modules/tool'

  beforeEach(() => {
    const packages = { '': {}, [tool]: { version: '2.0.0' }, 'node_modules/other-platform': { optional: true } }
    write('package-lock.json', { packages })
    write(`${tool}/package.json`)
  })

  it.each([
    ['the locked version', { [tool]: { version: '2.0.0' } }, true],
    ['another version', { [tool]: { version: '1.0.0' } }, false],
    ['a package missing', {}, false],
  ])('with %s', (_, packages, fresh) => {
    write('node_modules/.package-lock.json', { packages })
    expect(isFresh(root)).toBe(fresh)
  })

  it('does not count an interrupted install', () => {
    expect(isFresh(root)).toBe(false)
  })

  it('takes over the lock of a launcher that died', async () => {
    await run(process.execPath, ['-e', 'fs.writeFileSync("pid", String(process.pid))'], { cwd: root })
    mkdirSync(join(root, '.build'))
    renameSync(join(root, 'pid'), join(root, '.build/install.lock'))
    const install = vi.fn()
    await installOnce(root, () => false, install)
    expect(install).toHaveBeenCalledOnce()
  })
})

describe('running a task', () => {
  it('serves on loopback by default', () => {
    expect(withDefaults([]).join(' ')).toContain('--var RONDO_DEV:true --ip 127.0.0.1 --port 8787')
  })

  it.each([[['--port', '9000']], [['--port=9000']]])('lets %j replace the default', (args) => {
    expect(withDefaults(args)).not.toContain('8787')
  })

  it('passes arguments on untouched, after its own', () => {
    const args = ['--var', 'SECRETS:{"local": {"URL": "a:b"}}']
    expect(commandFor('start', args).slice(-2)).toEqual(args)
    expect(withDefaults(args).slice(-2)).toEqual(args)
  })

  it('lists the tasks when given an unknown one', () => {
    expect(() => commandFor('strat', [])).toThrow(/start\|test/)
  })

  it('passes on the exit code', async () => {
    expect(await run(process.execPath, ['-e', 'process.exit(3)'])).toBe(3)
  })
})

describe('deciding on the sandbox', () => {
  it.each([
    [[], false],
    [['--var', 'BECKN_SEARCH_WINDOW:1s', '--var', 'BECKN_KEY_ID:'], false],
    [['--var', 'BECKN_GATEWAY_URL:http://127.0.0.1:1'], true],
    [['--var=BECKN_PRIVATE_KEY:a=='], true],
    [['--var', 'A:b', 'BECKN_KEY_ID:k'], true],
  ])('with %j a network is set: %s', (args, isSet) => {
    expect(hasNetwork(readFlags(args).vars)).toBe(isSet)
  })

  it.each([[['--port', '0']], [['--port=0']]])('replaces %j', (args) => {
    expect(readFlags(withPort([...args, 'worker.ts'], '9')).get('port')).toBe('9')
  })

  it("reads short flags and lists, and passes over Wrangler's other flags", () => {
    const flags = readFlags(
      '-c a.toml --env-file a b --log-level warn --var URL:http://x --live-reload -e=dev'.split(' '),
    )
    expect(flags).toMatchObject({ envFiles: ['a', 'b'], vars: { URL: 'http://x' } })
    expect([flags.get('config'), flags.get('env'), flags.get('help')]).toEqual(['a.toml', 'dev', undefined])
  })
})

describe("a project's wrangler.toml", () => {
  it("has, with the lines for commerce, the bindings and settings of Rondo's own", async ({ onTestFinished }) => {
    const { unstable_readConfig } = await import('wrangler')
    const settingsIn = (config: string) => {
      const read = unstable_readConfig({ config })
      const { compatibility_date, compatibility_flags, assets, kv_namespaces, durable_objects, observability } = read
      const classes = read.migrations.flatMap(({ new_sqlite_classes }) => new_sqlite_classes)
      return { compatibility_date, compatibility_flags, assets, kv_namespaces, durable_objects, observability, classes }
    }
    const folder = mkdtempSync(join(tmpdir(), 'rondo-config-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const parts = ['bindings', 'commerce'].map((name) => readFileSync(`templates/${name}.toml`, 'utf8'))
    writeFileSync(join(folder, 'wrangler.toml'), parts.join('\n').replaceAll('{{package}}/', ''))
    expect(settingsIn(join(folder, 'wrangler.toml'))).toEqual(settingsIn('wrangler.toml'))
  })
})
