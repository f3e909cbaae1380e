import { stemmer } from 'stemmer'
import { fuseRankings } from '../base/ranking.ts'
import type { Stage, ToolOffer } from '../engine/dialogue.ts'
import type { Tool } from './tools.ts'

/** With more tools than this, a model chooses worse and each request costs more. */
export const MAX_OFFERED = 12
const QUERY_LENGTH = 4_000
// Smaller than the score of any matching word, so the stage only breaks ties.
const STAGE_BONUS = 0.001

export const describeOffer = ({ name, description = '' }: ToolOffer): string =>
  `${name.replace(/[_-]/g, ' ')}: ${description.slice(0, 1_000)}`
export const asQuery = (text: string): string => text.slice(0, QUERY_LENGTH)

const stems = (text: string) =>
  new Set(
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.map(stemmer),
  )

/** Scores each tool by the words that it shares with the query. Words that few tools have count for more. */
function keywordScores(tools: Tool[], query: string): number[] {
  const wanted = stems(asQuery(query))
  const shared = tools.map(({ offer }) => [...stems(describeOffer(offer))].filter((stem) => wanted.has(stem)))
  const holders = Map.groupBy(shared.flat(), (stem) => stem)
  return shared.map((words) =>
    words.reduce((sum, stem) => sum + Math.log(tools.length / (holders.get(stem)?.length ?? 1)), 0),
  )
}

export interface SelectionContext {
  query: string
  stage: Stage
  /** Tools that the agent has called, which it may need again. */
  used: string[]
  /** Each tool's embedding similarity to the task, in the order of the tools. */
  closeness?: number[]
}

/** The tools to offer, in their own order so that a provider's prompt cache stays warm. The others may still be called. */
export function selectTools(tools: Tool[], { query, stage, used, closeness = [] }: SelectionContext): Tool[] {
  if (tools.length <= MAX_OFFERED) return tools
  const suitsStage = (tool: Tool) => tool.isIdempotent({}) !== (stage === 'acting')
  const keywords = keywordScores(tools, query)
  const by = (score: (tool: Tool, index: number) => number) =>
    tools.map((tool, index) => ({ tool, score: score(tool, index) })).sort((a, b) => b.score - a.score)

  const byWords = by((tool, index) => (keywords[index] ?? 0) + (suitsStage(tool) ? STAGE_BONUS : 0))
  const matched = byWords.filter(({ score }) => score > STAGE_BONUS)
  const byMeaning = closeness.length > 0 ? by((_, index) => closeness[index] ?? 0).slice(0, MAX_OFFERED) : []
  const ranked = fuseRankings([matched, byMeaning].map((ranking) => ranking.map(({ tool }) => tool)))
  const recent = tools.filter(({ offer }) => used.slice(-MAX_OFFERED / 3).includes(offer.name))
  const chosen = [...new Set([...recent, ...ranked, ...byWords.map(({ tool }) => tool)])].slice(0, MAX_OFFERED)
  return tools.filter((tool) => chosen.includes(tool))
}
