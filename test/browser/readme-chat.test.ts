import { build } from 'esbuild'
import { expect, it, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { startBrowser } from '../support/browser.ts'
import { readmeBlocks } from '../support/readme.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { startRondo } from '../support/server.ts'
import { startService } from '../support/service.ts'

const blockWith = (text: string) => readmeBlocks.find((block) => block.includes(text))
const AsyncFunction = (async () => {}).constructor

it("runs the README's web chat as it is written, through a kill and a reload", async () => {
  const [model, shop] = await Promise.all([startScriptedModel(), startService()])
  const rondo = await startRondo({ vars: { ...model.vars, ALLOWED_ORIGINS: shop.url } })
  const browser = await startBrowser(shop.url, [rondo.url])
  onTestFinished(() => Promise.all([browser.stop(), rondo.stop(), model.stop(), shop.stop()]))

  const server = `${blockWith('tokens.create').replace('https://shop.example.com', shop.url)}; return { token, history }`
  const given = await AsyncFunction('createClient', 'url', 'apiKey', 'user_id', 'id', server)
  const contents = `import { useChat } from '@ai-sdk/react'
    import { DefaultChatTransport } from 'ai'
    import { createRoot } from 'react-dom/client'
    ${blockWith('useChat(')}
    createRoot(document.querySelector('main')).render(<Chat {...window.props} />)`
  const stdin = { contents, loader: 'jsx', resolveDir: process.cwd() } as const
  const [script] = (await build({ stdin, bundle: true, jsx: 'automatic', write: false })).outputFiles
  shop.on('/page.js', (_call, response) => void response.end(script.text))
  shop.on('/', async (_call, response) => {
    const props = { url: rondo.url, id: 'chat', ...(await given(createClient, rondo.url, undefined, 'user', 'chat')) }
    response.setHeader('content-type', 'text/html')
    response.end(`<main></main><script>props = ${JSON.stringify(props)}</script><script src="/page.js"></script>`)
  })

  model.next([{ tool: 'refund', input: { order: 7 } }], ['Hello.'], ['Refunded.'])
  const page = await browser.open('')
  await page.getByRole('textbox').fill('Refund order 7')
  await page.keyboard.press('Enter')
  await page.getByRole('button').waitFor()
  await page.getByRole('textbox').fill('Are you there?')
  await page.keyboard.press('Enter')
  await page.getByText('Hello.').waitFor()
  await rondo.restart()
  await page.reload()
  expect(shop.callsTo('/refunds')).toEqual([])
  await page.getByRole('button').click()
  await page.getByText('Refunded.').waitFor()
  expect(shop.callsTo('/refunds').map(({ body }) => body)).toEqual([{ order: 7 }])
})
