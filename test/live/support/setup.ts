import type { TestProject } from 'vitest/node'
import { buildWorker } from '../../support/build.ts'
import { importModels, startLlama, startOllama } from './servers.ts'

export default async function setup(project: TestProject) {
  await buildWorker('src/worker.ts')
  const ollama = await startOllama()
  try {
    const llama = await startLlama(await importModels(ollama.url))
    project.provide('urls', { ollama: ollama.url, llama: llama.url })
    return () => Promise.all([ollama.stop(), llama.stop()])
  } catch (error) {
    await ollama.stop()
    throw error
  }
}
