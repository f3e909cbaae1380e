// What must hold of a run, judged by the service's ledger and by what callers can see. The engine's records play no part.

const isUndo = ({ protocol }) => protocol.endsWith('undo')
const isCheck = ({ protocol }) => protocol === 'fee'
const isWithin = (id, outer) => id === outer || id.startsWith(`${outer}/`)
const labelsOf = ({ id }) => id.split('/')

export function ensure(holds, problem) {
  if (!holds) throw new Error(typeof problem === 'function' ? problem() : problem)
}

const describe = ({ protocol, id, path, heard }) => `${protocol} for ${id} at ${path} (heard: ${heard})`

/** Whether the author has a step, on the node or around it, whose `codes` allow doing this effect's work again. */
function isNamedByAuthor({ named }, first, second, wasChecked) {
  const isUnknown = first.heard === 'nothing' && !first.isIdempotent
  return named.some(({ label, type, codes }) => {
    if (!labelsOf(first).includes(label)) return false
    // A node's checks judge the output of each attempt.
    if (isCheck(first)) return true
    if (isUnknown && !codes.includes('outcome_unknown')) return false
    // A fallback may replace a whole group. A retry never repeats what went well, unless a check turned it down.
    if (type === 'fallback') return second.path.includes('.fallback')
    // The node that a fallback stands in for can still fail in its own `set`, however well the fallback went.
    if (first.path.endsWith('.fallback') && codes.includes('expression_error')) return true
    return first.heard !== 'success' || (codes.includes('governance_rejected') && wasChecked)
  })
}

/** Called for each effect as it happens. `approvals` counts the approvals that are not used up, by id. */
export function auditEffect({ ledger, sends }, facts, effect, approvals) {
  if (effect.protocol === 'gated') {
    ensure(
      approvals[effect.id]-- > 0 || ledger.some((other) => other.id === effect.id && other.isReleased),
      () => `${describe(effect)} was not approved`,
    )
    return
  }
  for (const earlier of ledger) {
    if (earlier === effect || isUndo(earlier) !== isUndo(effect) || earlier.isReleased) continue
    if (isCheck(earlier) !== isCheck(effect) || (isCheck(effect) && !facts.isOnce)) continue
    // Without `effects: once`, all that is promised is that a call of unknown outcome is not made again.
    const mayRepeat =
      !facts.isOnce && (earlier.heard !== 'nothing' || earlier.isIdempotent || /\/\w+\[\d\]/.test(earlier.path))
    const isSame = isUndo(effect) ? earlier.key === effect.key : isSameBusiness(earlier, effect)
    if (!isSame || mayRepeat) continue
    const wasChecked = sends.some((send) => isCheck(send) && isWithin(earlier.id, send.id) && send.heard !== 'success')
    if (isNamedByAuthor(facts, earlier, effect, wasChecked)) continue
    throw new Error(`an effect happened twice: ${describe(earlier)}, then ${describe(effect)}`)
  }
}

function isSameBusiness(first, second) {
  if (isWithin(first.id, second.id) || isWithin(second.id, first.id)) return true
  // A fallback that is a subgraph replaces all the work of its node, and of any fallback before it.
  const at = second.id.lastIndexOf('/instead/')
  const fallbackOf = ({ id }) => id.slice(0, at + '/instead/'.length)
  return at >= 0 && isWithin(first.id, second.id.slice(0, at)) && fallbackOf(first) !== fallbackOf(second)
}

/** Called each time that the run ends without completing. */
export function auditFailure({ sends, ledger }, facts, { details }) {
  const unknown = new Set(details?.unknown?.map(({ path }) => path))
  const notUndone = details?.compensation?.map(({ path }) => path) ?? []
  const undos = sends.filter(isUndo)
  // A compensation that is a `run` node can time out before it has asked for its child.
  const neverSent = notUndone
    .filter((path) => !undos.some((undo) => undo.path.startsWith(path)))
    .map((path) => path.replace(/\.compensate$/, ''))

  for (const effect of ledger) {
    // Idempotent sends with one key are one call, though an agent may repeat it at another path. Any other send is
    // settled by a later one only if the operator has seen it listed.
    const isAccountedFor = (send) =>
      (send === effect || (send.key === effect.key && (effect.isIdempotent || effect.wasListed))) &&
      (['success', 'trouble'].includes(send.heard) || unknown.has(send.path))
    ensure(effect.isRemote || sends.some(isAccountedFor), () => `${describe(effect)} is not listed as unknown`)
    ensure(!effect.saidUnknown || unknown.has(effect.path), () => `${describe(effect)} hides its child's unknown call`)
    if (isUndo(effect) || isCheck(effect)) continue
    const labels = labelsOf(effect)
    // Without the key, a group that did not complete is not compensated as a whole.
    const owners = labels.filter(
      (label, at) => facts.compensated.has(label) && (facts.isOnce || at === labels.length - 1),
    )
    for (const label of owners) {
      // A child that has failed has compensations of its own.
      if (facts.uncompensated?.has(label) || (effect.hasFailed && label === labels.at(-1))) continue
      const id = labels.slice(0, labels.indexOf(label) + 1).join('/')
      ensure(
        undos.some((undo) => undo.id === id) || neverSent.some((path) => effect.path.startsWith(path)),
        () => `${describe(effect)} was not compensated by ${label}`,
      )
    }
  }

  for (const undo of undos) {
    const isDone = undos.some((other) => other.key === undo.key && other.heard === 'success')
    const isListed = notUndone.some((path) => undo.path.startsWith(path))
    ensure(
      isDone || isListed || undos.some((other) => other.key === undo.key && other.result?.output),
      () => `${describe(undo)} failed, and is not listed`,
    )
    const label = labelsOf(undo).at(-1)
    if (!facts.compensated.get(label).isPlain || facts.edited?.has(label)) continue
    const mayHaveActed = (send) =>
      !isUndo(send) && send.id === undo.id && send.heard !== 'no' && (send.hasLeft || send.crashed)
    ensure(sends.some(mayHaveActed), () => `${describe(undo)} undoes a call that was refused or never sent`)
  }

  for (const path of unknown) {
    const isUnanswered = (send) => send.path === path && send.heard === 'nothing' && (send.hasLeft || send.crashed)
    const isOfChild = (send) => send.path === path && send.saidUnknown
    ensure(
      sends.some(isUnanswered) || sends.some(isOfChild),
      () => `${path} is listed as unknown, but was answered or never sent`,
    )
  }
}
