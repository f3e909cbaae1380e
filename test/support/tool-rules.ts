import type { Untyped } from './client.ts'

/** Why Anthropic's API, which Claude's clients pass tools to, or OpenAI's would refuse a tool. */
export function refusalsOf({ name, inputSchema: schema }: Untyped): string[] {
  const text = JSON.stringify(schema)
  return [
    !/^[a-zA-Z0-9_-]{1,64}$/.test(name) && 'its name',
    schema.type !== 'object' && 'its type',
    ...['anyOf', 'oneOf', 'allOf', '$ref', 'not', 'enum', 'const'].filter((keyword) => keyword in schema),
    ...Object.keys(schema.properties ?? {}).filter((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key)),
    /"items":\[|"exclusiveM\w+":(true|false)/.test(text) && 'a form of an older draft',
  ].flatMap((reason) => (reason ? `${name}: ${reason}` : []))
}
