type Texts = Record<'workflows' | 'manifests' | 'roles', string[]>

const prechecked = { workflows: new Set<unknown>(), protocols: new Set<unknown>(), roles: new Set<unknown>() }

/**
 * Marks the definitions that Rondo itself ships. Its tests compile each of these exact texts, so a Worker need not
 * compile them again whenever it starts. The package does not export this: all other definitions are checked.
 */
export function markPrechecked(texts: Texts): Texts {
  for (const text of texts.workflows) prechecked.workflows.add(text)
  for (const text of texts.manifests) prechecked.protocols.add(text)
  for (const text of texts.roles) prechecked.roles.add(text)
  return texts
}

export const isPrechecked = (kind: string, source: string | object): boolean =>
  Object.hasOwn(prechecked, kind) && prechecked[kind as keyof typeof prechecked].has(source)
