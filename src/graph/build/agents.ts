import { quote } from '../../base/issue.ts'
import type { MemberDefinition, NodeOf } from '../definition.ts'
import { mergeOptions } from '../model-options.ts'
import type { Body, RoleAssignment } from '../plan.ts'
import type { Place } from './place.ts'

function assignRole(written: Omit<MemberDefinition, 'name'>, place: Place): RoleAssignment {
  return {
    path: place.path,
    role: place.at('role').refer('roles', written.role),
    toolBudget: written.tool_budget,
    allowedTools: written.allowed_tools,
    modelOptions: written.model_options,
  }
}

export function buildAgent(node: NodeOf<'agent'>, place: Place): Body {
  place.at('model').nameModels(node.model)
  return {
    type: 'agent',
    assignment: assignRole(node, place),
    input: place.at('goal').template(node.goal),
    files: place.at('files').optional(node.files),
    model: place.at('model').optional(node.model),
    schema: place.at('output_schema').schema(node.output_schema),
  }
}

export function buildTeam(node: NodeOf<'team'>, place: Place): Body {
  const listed = Array.isArray(node.members) ? [...node.members.entries()] : Object.entries(node.members)
  const members = new Map<string, RoleAssignment>()
  for (const [key, member] of listed) {
    const written: MemberDefinition = typeof member === 'string' ? { role: member } : member
    const name = typeof key === 'string' ? key : (written.name ?? written.role)
    const at = place.at('members', key)
    if (members.has(name)) at.error(`the team already has a member ${quote(name)}. Give this one a \`name\``)
    const { model, instructions } = written
    const modelOptions = mergeOptions(node.model_options, written.model_options)
    at.at('model').nameModels(model)
    members.set(name, { ...assignRole(written, at), model, modelOptions, instructions })
  }
  place.at('model').nameModels(node.model)
  const [first = ''] = members.keys()
  if (members.size === 0) place.at('members').error('a team needs at least one member')
  if (node.turns !== 'selector') place.forbid(node, ['default'], 'is for `turns: selector`')
  else if (node.default !== undefined && !members.has(node.default))
    place.at('default').unknown('member', node.default, members.keys())
  return {
    type: 'team',
    members,
    input: place.at('goal').template(node.goal),
    model: place.at('model').optional(node.model),
    turns: node.turns,
    fallback: node.default ?? first,
    until:
      node.until === undefined ? undefined : place.at('until').seeing('transcript', 'message').expression(node.until),
    maxTurns: node.max_turns,
  }
}
