export function run(program: string, args: string[]): Promise<number>
export function stopWithParent(): void
