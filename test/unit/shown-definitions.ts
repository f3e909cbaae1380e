import { globSync, readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { STARTER } from '../../src/console/workflows/starter.ts'

// The definitions that Rondo ships or shows, as text.

const read = (path) => readFileSync(path, 'utf8')
const readAll = (...patterns) => globSync(patterns).sort().map(read)
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1])

/** The definitions in TypeScript. An object literal of plain values is also YAML. */
const inCode = (code) => [
  ...captures(code, /defineWorkflow\((\{$[\s\S]*?^\})\)/gm),
  ...captures(code, /`\n?(name: [^`]*)`/g).map((text) => text.replaceAll('\\$', '$')),
  ...captures(code, /defineProtocol\(\{([\s\S]*?)\brun\b/g).map((keys) => {
    const name = keys.match(/name: '(\w+)'/)[1]
    return `{ name: ${name}, code: ${name}, read_only: ${keys.includes('read_only: true')} }`
  }),
]

const inPage = (page) =>
  [...page.matchAll(/^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm)].flatMap(([, indent, language, block]) => {
    const text = block.replace(new RegExp(`^${indent}`, 'gm'), '')
    if (language === 'ts') return inCode(text)
    if (language === 'sh') return captures(text, /<<'YAML'\n([\s\S]*?)^YAML$/gm)
    return /^ya?ml$/.test(language) && /^name:/m.test(text) ? [text] : []
  })

export function byKind(texts) {
  const having = (...keys) => texts.filter((text) => keys.some((key) => key in parse(text)))
  const roles = having('instructions')
  const protocols = having('http', 'code', 'model', 'mcp').filter((text) => !roles.includes(text))
  return { workflows: having('nodes'), roles, protocols }
}

export const bundled = readAll('workflows/**/*.yaml')
export const template = [
  ...readAll('templates/**/*.yaml.template'),
  ...readAll('templates/**/*.ts.template').flatMap(inCode),
]
export const places = {
  'the bundled workflows': bundled,
  'the project template': template,
  "the console's starter": [STARTER],
  'the examples': [...readAll('examples/**/*.yaml'), ...readAll('examples/**/*.ts').flatMap(inCode)],
  ...Object.fromEntries(globSync(['README.md', '{docs,examples}/**/*.md']).map((page) => [page, inPage(read(page))])),
}
