import { globSync, readFileSync } from 'node:fs'
import { afterAll, describe, expect, it } from 'vitest'
import { parse } from 'yaml'
import { createClient } from './support/client.ts'
import { startRondo } from './support/server.ts'

const FENCE = /^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm
const KINDS = {
  workflows: ['nodes'],
  // Before protocols, since a role may have a `model` too.
  roles: ['instructions'],
  triggers: ['webhook', 'cron', 'on'],
  protocols: ['http', 'code', 'model', 'mcp'],
}

const pages = globSync(['README.md', 'docs/**/*.md']).sort()
const read = (page) => readFileSync(page, 'utf8')

/** Blocks with a top-level `name` are whole definitions; the others are fragments. */
const definitionsOf = (page) =>
  [...read(page).matchAll(FENCE)]
    .filter(([, , language]) => language === 'yaml')
    .map(([, indent, , text]) => text.replace(new RegExp(`^${indent}`, 'gm'), ''))
    .filter((text) => /^name:/m.test(text))

// Each page has a tenant of its own, so that none leans on another's definitions.
const keyOf = (page) => `key-of-the-page-${page}`
const keys = pages.map((page, index) => [keyOf(page), { tenant: `page${index}`, access: 'admin' }])
const rondo = await startRondo({ vars: { API_KEYS: Object.fromEntries(keys) } })

afterAll(rondo.stop)

describe.each(pages)('%s', (page) => {
  it('has examples that publish, and give the output that they show', async () => {
    const client = createClient(rondo.url, keyOf(page))
    for (const text of definitionsOf(page)) {
      const definition = parse(text)
      const kind = Object.keys(KINDS).find((kind) => KINDS[kind].some((key) => key in definition))
      expect(kind, `the kind of ${definition.name}`).toBeDefined()
      await client.publish(kind, text)

      const [input, output] = ['input', 'output'].map((key) => text.match(new RegExp(`^# ${key}: (.+)$`, 'm'))?.[1])
      if (kind !== 'workflows' || output === undefined) continue
      const run = await client.run(definition.name, JSON.parse(input ?? '{}'))
      expect({ status: run.status, error: run.error, output: run.output }, definition.name).toEqual({
        status: 'completed',
        error: null,
        output: JSON.parse(output),
      })
    }
  })
})
