import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it } from 'vitest'

const pages = globSync(['README.md', 'docs/**/*.md', 'examples/*/README.md']).sort()
const proseOf = (page) => readFileSync(page, 'utf8').replace(/^( *)```.*\n[\s\S]*?^\1```$/gm, '')

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )

function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, '')
  return [...prose.matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)].map(([, link]) => link)
}

it.each(pages)('%s has links that lead somewhere', (page) => {
  const broken = linksOf(page).filter((link) => {
    const [file, anchor] = link.split('#')
    const target = file ? join(dirname(page), file) : page
    return !existsSync(target) || (anchor && target.endsWith('.md') && !anchorsOf(target).includes(anchor))
  })
  expect(broken).toEqual([])
})

it("lists every page in the README's index", () => {
  const [, index] = proseOf('README.md').split('\n## Documentation\n')
  expect(pages.filter((page) => page.startsWith('docs/') && !index.includes(`(${page})`))).toEqual([])
})
