import { Failure } from '../../base/failure.ts'
import type { Machine } from '../machine.ts'
import { definitionFault } from '../unreadable.ts'
import { channelMisfits, inputMisfits } from './channels.ts'
import type { Misfit } from './misfit.ts'
import { nodeMisfits } from './nodes.ts'
import { routeMisfits } from './routes.ts'

const LISTED = 20

/**
 * Throws a `Failure` unless a run can go on under other definitions. `from` and `to` are machines over the same records,
 * with the run's own plan and with the new one. Changes nothing.
 */
export function checkFit(from: Machine, to: Machine): void {
  const fault = definitionFault(to)
  if (fault) throw new Failure(fault.code, fault.message, fault)
  const ofNodes = [...nodeMisfits(from, to)]
  // The other checks look up the nodes that the run is at.
  const all =
    ofNodes.length > 0 ? ofNodes : [...routeMisfits(from, to), ...channelMisfits(from, to), ...inputMisfits(to)]
  const errors: Misfit[] = [...new Map(all.map((misfit) => [misfit.message, misfit])).values()].slice(0, LISTED)
  if (errors.length === 0) return
  const message = `the run does not fit that version: ${errors
    .slice(0, 3)
    .map(({ message }) => message)
    .join('; ')}`
  throw new Failure('incompatible_version', message, { details: { errors } })
}
