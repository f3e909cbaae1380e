// Fetches the servers and the models into .live/, once. Delete that folder to get the space back.
import { existsSync } from 'node:fs'
import { mkdir, rename, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { findCondaTool, installFromCondaForge } from '../../../scripts/launch/conda.js'

export const liveDir = resolve(import.meta.dirname, '../../../.live')

const COMMON_FILES = [
  'config.json',
  'model.safetensors',
  'special_tokens_map.json',
  'tokenizer.json',
  'tokenizer_config.json',
]

export type Weights = { repo: string; files: string[] }

export const CHAT_WEIGHTS: Weights = { repo: 'HuggingFaceTB/SmolLM2-135M-Instruct', files: COMMON_FILES }
export const EMBEDDING_WEIGHTS: Weights = {
  repo: 'sentence-transformers/all-MiniLM-L6-v2',
  files: [...COMMON_FILES, 'modules.json', '1_Pooling/config.json'],
}

/** Gives the package's `bin` folder. Each has its own, since Ollama crashes if it finds llama.cpp's libraries. */
export async function install(name: string, version: string): Promise<string> {
  const prefix = join(liveDir, `${name}-${version}`)
  const marker = join(prefix, '.installed')
  if (!existsSync(marker)) {
    const tool = findCondaTool()
    if (!tool)
      throw new Error('The live tests take their servers from conda-forge. Install micromamba, mamba or conda.')
    console.error(`Installing ${name} ${version} from conda-forge into .live/ with ${tool}.`)
    // The builds for GPUs are far larger.
    const build = process.platform === 'linux' ? '=cpu*' : ''
    await installFromCondaForge(tool, prefix, [`${name}=${version}${build}`])
    await writeFile(marker, '')
  }
  return join(prefix, 'bin')
}

/** Gives the path of one file of a Hugging Face repository. */
export async function download(repo: string, file: string): Promise<string> {
  const path = join(liveDir, 'downloads', repo, file)
  if (existsSync(path)) return path
  const url = `https://huggingface.co/${repo}/resolve/main/${file}`
  console.error(`Downloading ${url}`)
  const response = await fetch(url)
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`)
  await mkdir(dirname(path), { recursive: true })
  // A download that breaks off must not pass for a whole file next time.
  await writeFile(`${path}.part`, response.body)
  await rename(`${path}.part`, path)
  return path
}
