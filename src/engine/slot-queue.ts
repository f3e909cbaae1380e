import type { GraphTask, Task } from './records.ts'

/** The tasks and called workflows that wait within one workflow, in order of arrival. */
type Level = { graph?: GraphTask; outer?: Level; entries: Map<number, Task | Level> }

/**
 * The tasks that wait for a slot to call one protocol. They are nested like the called workflows that they are in, so
 * that a workflow at its limit is passed over at once, however many tasks wait inside it.
 */
export class SlotQueue {
  readonly #top: Level = { entries: new Map() }
  readonly #levels = new Map<Task, Level>()

  get isEmpty(): boolean {
    return this.#levels.size === 0
  }

  /** `graphs` are the called workflows around the task, outermost first. */
  add(task: Task, graphs: GraphTask[]): void {
    let level = this.#top
    for (const graph of graphs) {
      const inner = (level.entries.get(graph.id) as Level | undefined) ?? { graph, outer: level, entries: new Map() }
      level.entries.set(graph.id, inner)
      level = inner
    }
    level.entries.set(task.id, task)
    this.#levels.set(task, level)
  }

  delete(task: Task): void {
    let level = this.#levels.get(task)
    this.#levels.delete(task)
    level?.entries.delete(task.id)
    for (; level?.graph && level.entries.size === 0; level = level.outer) level.outer?.entries.delete(level.graph.id)
  }

  /** The first task with room in every workflow around it. `hasRoom` is asked about the run itself with undefined. */
  first(hasRoom: (graph: GraphTask | undefined) => boolean, level = this.#top): Task | undefined {
    if (!hasRoom(level.graph)) return undefined
    for (const entry of level.entries.values()) {
      const task = 'entries' in entry ? this.first(hasRoom, entry) : entry
      if (task) return task
    }
    return undefined
  }
}
