export const runPath = (id: string): string => `/runs/${encodeURIComponent(id)}`

export const searchPath = (filter: Record<string, string>): string => `/runs?${new URLSearchParams(filter)}`
