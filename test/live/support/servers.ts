import { execFile, spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { until } from '../../support/client.ts'
import { CHAT_WEIGHTS, download, EMBEDDING_WEIGHTS, install, liveDir, type Weights } from './install.ts'
import { ANSWER_TOKENS, CHAT_MODEL, EMBEDDING_MODEL, SMALL_WINDOW, SMALL_WINDOW_MODEL } from './models.ts'
import { LLAMA_TEMPLATE, OLLAMA_TEMPLATE } from './templates.ts'

export async function startOllama() {
  const bin = await install('ollama', '0.24.0')
  const port = await freePort()
  return start(bin, 'ollama', ['serve'], `http://127.0.0.1:${port}/api/version`, {
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_NO_CLOUD: '1',
    // Its default on a machine without a large GPU.
    OLLAMA_CONTEXT_LENGTH: '4096',
  })
}

/** Has Ollama convert both models from their makers' weights, and gives the path of the chat model's GGUF file. */
export async function importModels(url: string): Promise<string> {
  await importModel(url, EMBEDDING_MODEL, EMBEDDING_WEIGHTS, { parameters: { num_thread: 1 } })
  await importModel(url, CHAT_MODEL, CHAT_WEIGHTS, {
    template: OLLAMA_TEMPLATE,
    parameters: { num_thread: 1, temperature: 0, num_predict: ANSWER_TOKENS, stop: ['<|im_end|>'] },
  })
  const copy = { model: SMALL_WINDOW_MODEL, from: CHAT_MODEL, parameters: { num_ctx: SMALL_WINDOW } }
  await post(`${url}/api/create`, JSON.stringify({ ...copy, stream: false }))
  const { modelfile } = await (await post(`${url}/api/show`, JSON.stringify({ model: CHAT_MODEL }))).json()
  return /^FROM (.+)$/m.exec(modelfile)[1]
}

export async function startLlama(gguf: string) {
  const bin = await install('llama.cpp', '9222')
  // This build writes about five times faster from 8-bit weights.
  const model = join(liveDir, `${CHAT_MODEL}-q8.gguf`)
  await promisify(execFile)(join(bin, 'llama-quantize'), [gguf, model, 'Q8_0', '1'])
  const port = await freePort()
  const flags = {
    host: '127.0.0.1',
    port,
    model,
    alias: CHAT_MODEL,
    // Ollama's conversion does not record how this model splits text into words.
    'override-kv': 'tokenizer.ggml.pre=str:smollm',
    'chat-template': LLAMA_TEMPLATE,
    'ctx-size': SMALL_WINDOW,
    'n-predict': ANSWER_TOKENS,
    parallel: 1,
    threads: 1,
  }
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)])
  return start(bin, 'llama-server', ['--jinja', ...args], `http://127.0.0.1:${port}/health`, {
    // Its maths library would start a thread for each core, whatever --threads says.
    MKL_NUM_THREADS: '1',
    OMP_NUM_THREADS: '1',
  })
}

// `ollama create` would do, but it leaves out an embedding model's subfolder.
async function importModel(url: string, model: string, weights: Weights, settings: object) {
  const files: Record<string, string> = {}
  for (const file of weights.files) {
    const bytes = await readFile(await download(weights.repo, file))
    files[file] = `sha256:${createHash('sha256').update(bytes).digest('hex')}`
    const blob = `${url}/api/blobs/${files[file]}`
    if (!(await fetch(blob, { method: 'HEAD' })).ok) await post(blob, bytes)
  }
  await post(`${url}/api/create`, JSON.stringify({ model, files, ...settings, stream: false }))
}

async function post(url: string, body: string | Buffer) {
  const response = await fetch(url, { method: 'POST', body })
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`)
  return response
}

/** Runs a server with .live/ as its home, so that it uses none of the developer's models or settings. */
async function start(bin: string, name: string, args: string[], healthUrl: string, env = {}) {
  const logPath = join(liveDir, `${name}.log`)
  const log = openSync(logPath, 'w')
  const child = spawn(join(bin, name), args, {
    env: { PATH: process.env.PATH, HOME: liveDir, ...env },
    stdio: ['ignore', log, log],
  })
  const exited = once(child, 'exit')
  process.once('exit', () => child.kill())

  async function stop() {
    child.kill()
    await exited
  }

  async function isReady() {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error('it exited')
    return (await fetch(healthUrl).catch(() => undefined))?.ok
  }

  await until(isReady, { timeoutMs: 120_000 }).catch(async (cause) => {
    await stop()
    throw new Error(`${name} did not start. See ${logPath}`, { cause })
  })
  return { url: new URL(healthUrl).origin, stop }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
