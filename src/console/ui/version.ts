export const shortVersion = (version: string): string => version.slice(0, 8)
